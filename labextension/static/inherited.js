// Shows runs that a page which is gone had started, such as this one before it was reloaded.
// JupyterLab drops their outputs, so the kernel sends them again.

/** @import { ICodeCellModel } from "@jupyterlab/cells" */
/** @import { Channel } from "./channel.js" */
/** @import { Context } from "./plugin.js" */
/** @import { Runs } from "./runs.js" */
/**
 * @typedef {object} Start A cell as it was when its run was scheduled.
 * @property {string} cell
 * @property {string} code
 * @property {{index: number, after: string | null, saved: string | null}} place
 */
/** @typedef {{type: string, content: any}} OutputMessage */
/** @typedef {{cell: string, displays: Map<string, number[]>}} Inherited */

export class InheritedRuns {
  /** @type {Map<string, Inherited>} By request. */
  #running = new Map();
  /** @type {Map<string, string> | null} By cell id, its source as this page was opened. */
  #opened = null;
  #context;
  #runs;

  /**
   * @param {Context} context
   * @param {Runs} runs
   * @param {Channel} channel
   */
  constructor(context, runs, channel) {
    this.#context = context;
    this.#runs = runs;
    const session = context.sessionContext;

    channel.on("roll_call", async () => {
      await context.ready;
      const { cells } = context.model.sharedModel;
      this.#opened ??= new Map(cells.map((cell) => [cell.getId(), cell.getSource()]));
      channel.send("present", { notebook: session.session?.id ?? "" });
    });
    channel.on("run", ({ request, start, outputs, end }) => {
      if (start) {
        this.#start(request, start);
      }
      this.#show(request, outputs);
      if (end) {
        this.#end(request, end.count, end.succeeded);
        channel.send("shown", { request });
      }
    });

    const abandon = () => {
      for (const request of this.#running.keys()) {
        this.#end(request, null, false);
      }
    };
    session.kernelChanged.connect(abandon);
    session.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) {
        abandon();
      }
    });
  }

  /**
   * @param {string} request
   * @param {Start} start
   */
  #start(request, start) {
    const cell = this.#restoreCell(start);
    const pending = cell && this.#runs.pending.get(cell.id);
    if (!cell || (pending && !this.#running.has(pending.request))) {
      return; // it was deleted, or this page has run it again
    }
    this.#runs.keepMarks(cell);
    this.#runs.pending.set(cell.id, { request, batch: null });
    this.#running.set(request, { cell: cell.id, displays: new Map() });
    cell.sharedModel.transact(() => cell.clearExecution(), false);
    cell.executionState = "running";
  }

  /**
   * The file may be older than the run, and lack the cell or what was typed into it.
   * @param {Start} start
   */
  #restoreCell({ cell: id, code, place }) {
    const { sharedModel } = this.#context.model;
    const opened = this.#opened ?? new Map();
    let cell = this.#runs.cell(id);
    if (place.saved === this.#context.contentsModel?.last_modified) {
      if (!cell && !opened.has(id)) {
        // A file from before cells had ids gets new ones each time that it is opened.
        const same = sharedModel.cells[place.index];
        if (same?.getSource() === code) {
          id = same.getId();
        } else {
          const above = place.after === null ? -1 : this.#runs.indexOf(place.after);
          const index = above < 0 ? Math.min(place.index, sharedModel.cells.length) : above + 1;
          sharedModel.insertCell(index, { id, cell_type: "code", source: code });
        }
        cell = this.#runs.cell(id);
      } else if (cell?.type === "code") {
        const source = cell.sharedModel.getSource();
        if (source !== code && source === opened.get(id)) {
          cell.sharedModel.setSource(code);
        }
      }
    }
    return cell?.type === "code" ? /** @type {ICodeCellModel} */ (cell) : null;
  }

  /**
   * @param {string} request
   * @param {OutputMessage[]} messages
   */
  #show(request, messages) {
    const run = this.#running.get(request);
    const outputs = this.#cellOf(request)?.outputs;
    if (!run || !outputs) {
      return;
    }
    for (const { type, content } of messages) {
      const display = content.transient?.display_id;
      if (type === "clear_output" || !outputs.length) {
        run.displays.clear();
      }
      if (type === "clear_output") {
        outputs.clear();
      } else if (type === "update_display_data") {
        for (const index of run.displays.get(display) ?? []) {
          outputs.set(index, { ...content, output_type: "display_data" });
        }
      } else {
        outputs.add({ ...content, output_type: type });
        if (display) {
          run.displays.set(display, [...(run.displays.get(display) ?? []), outputs.length - 1]);
        }
      }
    }
  }

  /**
   * @param {string} request
   * @param {number | null} count
   * @param {boolean} succeeded
   */
  #end(request, count, succeeded) {
    const cell = this.#cellOf(request);
    if (cell) {
      cell.executionCount = count;
      cell.executionState = "idle";
    }
    this.#runs.ended(this.#running.get(request)?.cell ?? "", request, succeeded);
    this.#running.delete(request);
  }

  /**
   * The cell, for as long as this is its latest run.
   * @param {string} request
   */
  #cellOf(request) {
    const id = this.#running.get(request)?.cell;
    const cell = id && this.#runs.pending.get(id)?.request === request && this.#runs.cell(id);
    return cell && cell.type === "code" ? /** @type {ICodeCellModel} */ (cell) : null;
  }
}
