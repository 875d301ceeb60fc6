// Lists the notebook's cells for the kernel, and makes the edits that it asks for.

/** @import { ICodeCellModel, ICellModel } from "@jupyterlab/cells" */
/** @import { Channel } from "./channel.js" */
/** @import { Context } from "./plugin.js" */
/** @import { Runs } from "./runs.js" */
/**
 * @typedef {object} Edit It has one of `source`, `insert` and `replace`.
 * @property {string | null} cell
 * @property {string} [expected]
 * @property {string} [source]
 * @property {any[]} [insert]
 * @property {any[]} [replace]
 */

import { errorOf } from "./errors.js";

export class Editor {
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
    channel.answer("cells", ({ whole }) => ({
      cells: Array.from(context.model.cells, (cell) => this.#tell(cell, whole.includes(cell.id))),
    }));
    channel.answer("cell", ({ cell: id }) => {
      const cell = runs.cell(id);
      return { cell: cell && this.#tell(cell, true) };
    });
    channel.answer("edit", ({ edits }) => this.#edit(edits));
  }

  /**
   * @param {ICellModel} cell
   * @param {boolean} whole
   */
  #tell(cell, whole) {
    const code = cell.type === "code" ? /** @type {ICodeCellModel} */ (cell) : null;
    return {
      ...(whole ? cell.toJSON() : {}),
      id: cell.id,
      cell_type: cell.type,
      source: cell.sharedModel.getSource(),
      execution_count: code?.executionCount ?? null,
      queued: this.#runs.isPending(cell.id),
      error: errorOf(cell),
    };
  }

  /** @param {Edit[]} edits */
  #edit(edits) {
    if (this.#context.model.readOnly) {
      return { failure: "the notebook is read-only." };
    }
    for (const { cell, expected, insert } of edits) {
      const objection = cell !== null && this.#runs.objection(cell, expected);
      if (objection) {
        return objection;
      }
      if (!insert && this.#runs.cell(cell ?? "")?.getMetadata("editable") === false) {
        return { failure: "the cell is locked against editing." };
      }
    }
    /** @type {[string, string | null][]} The requests that wait, each with its cell's new source. */
    const queued = [];
    for (const edit of edits) {
      const id = edit.cell ?? "";
      const request = this.#runs.isPending(id) && this.#runs.pending.get(id)?.request;
      const source = this.#make(edit);
      if (request && !edit.insert) {
        queued.push([request, source]);
      }
    }
    return { queued };
  }

  /**
   * @param {Edit} edit
   * @returns {string | null} The cell's new source, if it is still there.
   */
  #make({ cell: id, source, insert, replace = [] }) {
    const notebook = this.#context.model.sharedModel;
    const index = id === null ? -1 : this.#runs.indexOf(id);
    if (insert) {
      notebook.insertCells(index + 1, insert.map(complete));
      return null;
    }
    const cell = this.#context.model.cells.get(index);
    if (source !== undefined) {
      cell.sharedModel.setSource(source);
      return source;
    }
    if (replace.length === 1 && replace[0].id === id && replace[0].cell_type === cell.type) {
      overwrite(cell, complete(replace[0]));
      return replace[0].source;
    }
    notebook.transact(() => {
      notebook.deleteCell(index);
      notebook.insertCells(index, replace.map(complete));
    });
    return null;
  }
}

/** @param {any} cell */
function complete(cell) {
  const ofCode = cell.cell_type === "code" ? { outputs: [], execution_count: null } : {};
  return { metadata: {}, ...ofCode, ...cell };
}

/**
 * @param {ICellModel} cell
 * @param {any} saved
 */
function overwrite(cell, saved) {
  if (cell.sharedModel.getSource() !== saved.source) {
    cell.sharedModel.setSource(saved.source);
  }
  if (cell.type === "code") {
    const code = /** @type {ICodeCellModel} */ (cell);
    code.outputs.clear();
    code.trusted = saved.metadata.trusted === true; // before any output is drawn
    code.outputs.fromJSON(saved.outputs);
    code.executionCount = saved.execution_count;
  }
  cell.sharedModel.setMetadata(saved.metadata);
}
