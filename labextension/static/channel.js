// Messages to and from the kernel. The page only ever answers, so other kernels are sent none.
//
// They are comm messages, but go past JupyterLab's comms: those are lost in a reload, belong to
// one notebook of all that share a kernel, and may be sent over a subshell.

/** @import { ISessionContext } from "@jupyterlab/apputils" */
/** @import { KernelMessage } from "@jupyterlab/services" */

export const VERSION = 1;
const COMM_ID = "a9719a71-page";

export class Channel {
  /** @type {Map<string, (data: any) => void>} */
  #handlers = new Map();
  #session;
  #sent = 0;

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
   * @param {string} kind
   * @param {Record<string, string | number | boolean>} data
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
