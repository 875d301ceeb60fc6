// Tells a kernel that has just been met which cells show an error, so that it can offer Fix.

/** @import { ICellModel, ICodeCellModel } from "@jupyterlab/cells" */
/** @import { Channel } from "./channel.js" */
/** @import { Context } from "./plugin.js" */

const MOST_CELL_CHARS = 100_000; // the server hangs up on a message of 10 MB

/**
 * @param {Context} context
 * @param {Channel} channel
 */
export function reportErrors(context, channel) {
  const session = context.sessionContext;
  let told = false;
  const tell = async () => {
    if (told) {
      return;
    }
    told = true;
    await context.ready;
    const cells = Array.from(context.model.cells ?? []).flatMap((cell) => {
      const error = errorOf(cell);
      const source = error && cell.sharedModel.getSource();
      return source && source.length <= MOST_CELL_CHARS ? [{ id: cell.id, source, error }] : [];
    });
    if (cells.length) {
      channel.send("errors", { notebook: session.session?.id, cells });
    }
  };
  const greet = async () => {
    if ((await session.session?.kernel?.info)?.implementation === "antigravity") {
      await tell();
    }
  };
  channel.listeners.add(tell); // any other kernel is known to be ours once it has spoken
  session.kernelChanged.connect(() => (told = false));
  session.statusChanged.connect((_, status) => {
    if (["restarting", "autorestarting"].includes(status)) {
      told = false;
    } else if (status === "idle" && !told) {
      void greet();
    }
  });
}

/**
 * The name of what a cell's outputs show that it raised.
 * @param {ICellModel} cell
 */
export function errorOf(cell) {
  const outputs = cell.type === "code" ? /** @type {ICodeCellModel} */ (cell).outputs : null;
  let error = "";
  for (let index = 0; outputs && index < outputs.length; index++) {
    const output = outputs.get(index);
    if (output.type === "error") {
      error = String(output.toJSON().ename);
    }
  }
  return error;
}
