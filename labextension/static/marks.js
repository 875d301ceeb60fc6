// A mark is the JSON that an output holds of a turn. It may come from a stranger.

/** @import { ICellModel, ICodeCellModel } from "@jupyterlab/cells" */
/** @import { IOutputModel } from "@jupyterlab/rendermime" */
/** @typedef {Record<string, unknown>} Mark */

const MARK_MIME = "application/vnd.antigravity.turn+json";

/**
 * An output that changes is replaced, so each is looked into once.
 * @type {WeakMap<IOutputModel, {mark: Mark, alone: boolean} | null>}
 */
const known = new WeakMap();

/**
 * An output's mark, and whether the output has nothing else to show.
 * @param {IOutputModel} output
 */
export function inspect(output) {
  if (output.type !== "display_data" && output.type !== "execute_result") {
    return null;
  }
  let found = known.get(output);
  if (found === undefined) {
    // Not `output.data`, which makes a deep copy.
    const { [MARK_MIME]: mark, ...rest } = /** @type {any} */ (output.toJSON().data ?? {});
    const alone = Object.entries(rest).every(
      ([type, value]) => type === "text/plain" && !value?.length,
    );
    found = typeof mark?.id === "string" ? { mark, alone } : null;
    known.set(output, found);
  }
  return found;
}

/**
 * @param {ICellModel} cell
 * @returns {Mark[]}
 */
export function marksOf(cell) {
  if (cell.type !== "code") {
    return [];
  }
  const { outputs } = /** @type {ICodeCellModel} */ (cell);
  const marks = [];
  for (let index = 0; index < outputs.length; index++) {
    const found = inspect(outputs.get(index));
    if (found) {
      marks.push(found.mark);
    }
  }
  return marks;
}
