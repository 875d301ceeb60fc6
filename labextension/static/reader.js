// Answers the kernel's question of what is on the page, with what has changed since it last asked.
//
// Each mark, and each state of a cell, has a number, and is sent once. The page is then a list of
// numbers, of which the stretch that differs is sent.

/** @import { ICellModel } from "@jupyterlab/cells" */
/** @import { Channel } from "./channel.js" */
/** @import { Mark } from "./marks.js" */
/** @import { Context } from "./plugin.js" */
/** @import { Runs } from "./runs.js" */
/** @typedef {{id: string, kind: string, source: string, marks: Mark[]}} CellState */

import { marksOf } from "./marks.js";

export class Reader {
  /** @type {WeakMap<ICellModel, CellState>} */
  #states = new WeakMap();
  /** What the kernel holds, if it got the last answer. */
  #last = nothing();
  #numbered = 0;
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
    channel.answer("read", ({ question, since }) => this.#changes(question, since));
  }

  /**
   * @param {string} question
   * @param {string} since The last question whose answer the kernel got.
   */
  #changes(question, since) {
    const before = since === this.#last.question ? this.#last : nothing();
    const now = { ...nothing(), question };
    /** @type {Record<number, string>} As text, so that one that cannot be read spoils no other. */
    const marks = {};
    /** @type {Record<number, object>} */
    const cells = {};

    /** @param {Mark | CellState} part */
    const numberOf = (part) => {
      const number = now.numbers.get(part) ?? before.numbers.get(part) ?? ++this.#numbered;
      now.numbers.set(part, number);
      return number;
    };
    /** @param {Mark} mark */
    const addMark = (mark) => {
      const number = numberOf(mark);
      if (!before.numbers.has(mark)) {
        marks[number] = JSON.stringify(mark);
      }
      return number;
    };

    const cleared = [];
    for (const cell of this.#context.model.cells) {
      const state = this.#stateOf(cell);
      const numbers = state.marks.map(addMark);
      now.order.push(numberOf(state));
      if (!before.numbers.has(state)) {
        cells[numberOf(state)] = { ...state, marks: numbers };
      }
      const kept = this.#runs.cleared.get(state.id);
      if (kept && (this.#runs.isPending(state.id) || !numbers.length)) {
        cleared.push([state.id, kept.map(addMark)]);
      }
    }
    this.#last = now;
    return {
      whole: before.question !== since,
      marks,
      cells,
      order: difference(before.order, now.order),
      cleared,
      together: this.#runs.together(),
      path: this.#context.path,
    };
  }

  /**
   * The same object for as long as the cell is the same.
   * @param {ICellModel} cell
   */
  #stateOf(cell) {
    const source = cell.sharedModel.getSource();
    const marks = marksOf(cell);
    let state = this.#states.get(cell);
    if (
      state?.source !== source ||
      state.marks.length !== marks.length ||
      state.marks.some((mark, index) => mark !== marks[index])
    ) {
      state = { id: cell.id, kind: cell.type, source, marks };
      this.#states.set(cell, state);
    }
    return state;
  }
}

/** @returns {{question: string | null, order: number[], numbers: Map<object, number>}} */
function nothing() {
  return { question: null, order: [], numbers: new Map() };
}

/**
 * Putting `numbers` in the place of `before` from `start` to `end` gives `after`.
 * @param {number[]} before
 * @param {number[]} after
 */
function difference(before, after) {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) {
    start++;
  }
  let tail = 0;
  while (start + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) {
    tail++;
  }
  return { start, end: before.length - tail, numbers: after.slice(start, after.length - tail) };
}
