// Messages to and from the kernel. A kernel is sent none until it is known to be ours.
//
// They are comm messages, but go past JupyterLab's comms: those are lost in a reload, belong to
// one notebook of all that share a kernel, and may be sent over a subshell.

/** @import { ISessionContext } from "@jupyterlab/apputils" */
/** @import { KernelMessage } from "@jupyterlab/services" */

export const VERSION = 1;
const COMM_ID = "a9719a71-page";
const PIECE_BYTES = 4_000_000; // the server hangs up on a message of 10 MB

export class Channel {
  /** @type {Set<() => void>} Told of each message from the kernel. */
  listeners = new Set();

  /** @type {Map<string, (data: any) => void>} */
  #handlers = new Map();
  #session;
  #sent = 0;
  #answered = "";

  /** @param {ISessionContext} session */
  constructor(session) {
    this.#session = session;
    // This signal keeps the kernel's order, so all earlier outputs are in their cells by then.
    session.iopubMessage.connect((_, message) => {
      const { comm_id, data } = /** @type {any} */ (message.content);
      if (comm_id !== COMM_ID || data.version !== VERSION) {
        return;
      }
      if (data.to === null || data.to === session.session?.kernel?.clientId) {
        this.#handlers.get(data.kind)?.(data);
        this.listeners.forEach((listener) => listener());
      }
    });
  }

  /**
   * @param {string} kind
   * @param {(data: any) => void} handler
   */
  on(kind, handler) {
    this.#handlers.set(kind, handler);
  }

  /**
   * For a question, which the kernel repeats while this page is busy.
   * @param {string} kind
   * @param {(data: any) => object} handler
   */
  answer(kind, handler) {
    this.on(kind, (data) => {
      const { question } = data;
      if (question === this.#answered) {
        return;
      }
      this.#answered = question;
      let answer;
      try {
        answer = handler(data);
      } catch (error) {
        answer = { failure: String(error) };
      }
      const bytes = new TextEncoder().encode(JSON.stringify(answer));
      for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
        const end = start + PIECE_BYTES;
        const piece = bytes.slice(start, end).buffer;
        this.send("page", { question, last: end >= bytes.length }, [piece]);
      }
    });
  }

  /**
   * @param {string} kind
   * @param {Record<string, unknown>} data
   * @param {ArrayBuffer[]} buffers
   */
  send(kind, data, buffers = []) {
    const kernel = this.#session.session?.kernel;
    if (!kernel) {
      return;
    }
    /** @type {KernelMessage.ICommMsgMsg<"shell">} */
    const message = {
      channel: "shell",
      header: {
        date: new Date().toISOString(),
        msg_id: `${kernel.clientId}-page-${this.#sent++}`,
        msg_type: "comm_msg",
        session: kernel.clientId,
        username: kernel.username,
        version: "5.3",
      },
      parent_header: {},
      metadata: {},
      content: { comm_id: COMM_ID, data: { ...data, kind } },
      buffers,
    };
    kernel.sendShellMessage(message).dispose(); // no status follows
  }
}
