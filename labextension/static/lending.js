// Lets the kernel run a cell in the middle of a turn, by lending it a request for the outputs.

/** @import { CodeCell, ICodeCellModel } from "@jupyterlab/cells" */
/** @import { Notebook } from "@jupyterlab/notebook" */
/** @import { Channel } from "./channel.js" */
/** @import { Runs } from "./runs.js" */

/**
 * @param {Runs} runs
 * @param {Channel} channel
 * @param {Set<Notebook>} views
 */
export function lendRequests(runs, channel, views) {
  channel.answer("open", ({ cell: id, expected }) => {
    const objection = runs.objection(id, expected);
    if (objection) {
      return objection;
    }
    const [view] = views;
    const cell = /** @type {CodeCell} */ (view.widgets[runs.indexOf(id)]);
    const { model } = cell;
    const queued = runs.isPending(id) ? runs.pending.get(id) : undefined;
    model.sharedModel.transact(() => model.clearExecution(), false);
    model.executionState = "running";
    model.trusted = true;
    cell.outputHidden = false;
    // A queued cell listens to its own request already. Any other gets one that does nothing.
    let header = queued?.header;
    if (!header) {
      const future = /** @type {any} */ (runs.silently(""));
      cell.outputArea.future = future;
      header = future.msg.header;
    }
    return { header, queued: queued?.request ?? null };
  });

  channel.on("ran", ({ cell: id, count }) => {
    const cell = /** @type {ICodeCellModel | null} */ (runs.cell(id));
    if (cell?.type === "code") {
      cell.executionCount = count;
      cell.executionState = "idle";
    }
  });
}
