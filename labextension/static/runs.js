// What only the page knows of a cell's run: how it was started, and which marks it cleared.

/** @import { ICellModel } from "@jupyterlab/cells" */
/** @import { Kernel } from "@jupyterlab/services" */
/** @import { Mark } from "./marks.js" */
/** @import { Context } from "./plugin.js" */
/** @typedef {{size: number, many: boolean}} Batch The cells that one action scheduled. */
/** @typedef {{request: string, batch: Batch | null, header?: object, over?: boolean}} Run */

import { VERSION } from "./channel.js";
import { marksOf } from "./marks.js";

export class Runs {
  /** @type {Map<string, Mark[]>} By cell id, the marks that a run took off the page. */
  cleared = new Map();
  /** @type {Map<string, Run>} By cell id. */
  pending = new Map();

  /** @type {Batch | null} */
  #batch = null;
  /** @type {Set<string>} */
  #askingAgain = new Set();
  /** @type {WeakSet<Kernel.IKernelConnection>} */
  #stamping = new WeakSet();
  #context;

  /** @param {Context} context */
  constructor(context) {
    this.#context = context;
  }

  /**
   * The cell is about to be cleared and sent to the kernel.
   * @param {ICellModel} cell
   */
  scheduled(cell) {
    if (!this.#batch) {
      this.#batch = { size: 0, many: false };
      queueMicrotask(() => (this.#batch = null));
    }
    this.#batch.many ||= ++this.#batch.size > 1;
    this.keepMarks(cell);
    const kernel = this.#context.sessionContext.session?.kernel;
    if (kernel && !this.#stamping.has(kernel)) {
      this.#stamping.add(kernel);
      this.#stampRequests(kernel);
    }
  }

  scheduledMany() {
    if (this.#batch) {
      this.#batch.many = true;
    }
  }

  /** @param {ICellModel} cell */
  keepMarks(cell) {
    const marks = marksOf(cell);
    if (marks.length) {
      this.cleared.set(cell.id, marks);
    }
  }

  /**
   * @param {string} id
   * @param {string} request
   * @param {boolean} succeeded
   */
  ended(id, request, succeeded) {
    if (this.pending.get(id)?.request !== request) {
      return;
    }
    this.pending.delete(id);
    if (this.cleared.has(id)) {
      const cell = this.cell(id);
      if (succeeded || (cell && marksOf(cell).length)) {
        this.cleared.delete(id);
      }
    }
  }

  /**
   * @param {string} id
   * @param {() => Promise<unknown>} run
   */
  async askAgain(id, run) {
    this.#askingAgain.add(id);
    try {
      await run();
    } finally {
      this.#askingAgain.delete(id);
    }
  }

  /** @param {string} id */
  isPending(id) {
    const run = this.pending.get(id);
    return run !== undefined && !run.over;
  }

  together() {
    return [...this.pending].filter(([, run]) => run.batch?.many && !run.over).map(([id]) => id);
  }

  /** @param {string} id */
  indexOf(id) {
    return this.#context.model.sharedModel.cells.findIndex((cell) => cell.getId() === id);
  }

  /**
   * Looked up each time, because a cell that is moved gets a new model.
   * @param {string} id
   */
  cell(id) {
    const index = this.indexOf(id);
    return index < 0 ? null : this.#context.model.cells.get(index);
  }

  /**
   * Why the kernel may not act on this cell, if it is gone or no longer has this source.
   * @param {string} id
   * @param {string} [expected]
   */
  objection(id, expected) {
    const source = this.cell(id)?.sharedModel.getSource();
    if (source === undefined) {
      return { gone: id };
    }
    return expected !== undefined && source !== expected ? { changed: id } : null;
  }

  /**
   * A request of no cell, which leaves the count and the history alone.
   * @param {string} code
   */
  silently(code) {
    const kernel = this.#context.sessionContext.session?.kernel;
    return kernel?.requestExecute({ code, silent: true, store_history: false }, false, {
      antigravity: { ...this.#stamp(kernel), together: false, askAgain: false, place: {} },
    });
  }

  /** @param {Kernel.IKernelConnection} kernel */
  #stamp(kernel) {
    const notebook = this.#context.sessionContext.session?.id ?? "";
    return { version: VERSION, client: kernel.clientId, notebook };
  }

  /**
   * The stamp in a request's metadata tells the kernel that this page will answer. So it never
   * waits for a front end that will not, and does not take a busy page for one of those.
   * JupyterLab has no hook for adding metadata.
   * @param {Kernel.IKernelConnection} kernel
   */
  #stampRequests(kernel) {
    const requestExecute = kernel.requestExecute.bind(kernel);
    kernel.requestExecute = (content, disposeOnDone, metadata) => {
      const id = metadata?.cellId;
      const index = typeof id === "string" ? this.indexOf(id) : -1;
      if (typeof id !== "string" || index < 0) {
        return requestExecute(content, disposeOnDone, metadata);
      }
      const { model, contentsModel } = this.#context;
      const antigravity = {
        ...this.#stamp(kernel),
        together: this.#batch?.many ?? false,
        askAgain: this.#askingAgain.delete(id),
        place: {
          index,
          after: index ? model.cells.get(index - 1).id : null,
          saved: contentsModel?.last_modified ?? null,
        },
      };
      const future = requestExecute(content, disposeOnDone, { ...metadata, antigravity });
      const request = future.msg.header.msg_id;
      const run = { request, batch: this.#batch, header: future.msg.header, over: false };
      this.pending.set(id, run);
      // The reply comes by another channel, and the next cell's question may overtake it.
      future.registerMessageHook((/** @type {any} */ message) => {
        run.over ||= message.content.execution_state === "idle";
        return true;
      });
      future.done.then(
        (reply) => this.ended(id, request, reply.content.status === "ok"),
        () => this.ended(id, request, false),
      );
      return future;
    };
  }
}
