// Draws the buttons that the kernel offers under a cell's outputs, and sends it their presses.

/** @import { CodeCell } from "@jupyterlab/cells" */
/** @import { Notebook } from "@jupyterlab/notebook" */
/** @import { Channel } from "./channel.js" */
/** @import { Context } from "./plugin.js" */
/** @import { Runs } from "./runs.js" */
/** @typedef {{label: string, title: string, code: string}} Button */

import { makeButton } from "./decorations.js";

const ROW_STYLE = `
  display: flex; flex-wrap: wrap; gap: 0 6px; align-items: baseline;
  margin-left: var(--jp-cell-prompt-width); padding: 2px var(--jp-code-padding) 0`;
const NOTE_STYLE = `
  flex-basis: 100%; white-space: pre-wrap; color: var(--jp-ui-font-color2);
  font: var(--jp-ui-font-size1) / 1.5 var(--jp-ui-font-family)`;

export class Buttons {
  /** @type {Map<string, {buttons: Button[], note: string}>} By cell id. */
  #offers = new Map();
  /** @type {WeakMap<CodeCell, HTMLElement>} */
  #rows = new WeakMap();
  #views;
  #runs;

  /**
   * @param {Context} context
   * @param {Runs} runs
   * @param {Channel} channel
   * @param {Set<Notebook>} views
   */
  constructor(context, runs, channel, views) {
    this.#views = views;
    this.#runs = runs;
    const session = context.sessionContext;
    channel.on("buttons", ({ notebook, cell, buttons, note }) => {
      if (notebook === session.session?.id) {
        this.#offers.set(cell, { buttons, note });
        this.#drawAll(cell);
      }
    });
    const forget = () => [...this.#offers.keys()].forEach((id) => this.withdraw(id));
    session.kernelChanged.connect(forget);
    session.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) {
        forget();
      }
    });
    // A cell that is moved gets a new widget.
    context.model.cells.changed.connect(() =>
      queueMicrotask(() => this.#offers.forEach((_, id) => this.#drawAll(id))),
    );
  }

  /** @param {string} id */
  withdraw(id) {
    if (this.#offers.delete(id)) {
      this.#drawAll(id);
    }
  }

  /** @param {string} id */
  #drawAll(id) {
    for (const view of this.#views) {
      const cell = view.widgets.find(({ model }) => model?.id === id && model.type === "code");
      if (cell) {
        this.#draw(/** @type {CodeCell} */ (cell));
      }
    }
  }

  /** @param {CodeCell} cell */
  #draw(cell) {
    this.#rows.get(cell)?.remove();
    const { buttons = [], note = "" } = this.#offers.get(cell.model.id) ?? {};
    if (!buttons.length && !note) {
      return;
    }
    const row = document.createElement("div");
    row.className = "ag-cell-buttons";
    row.style.cssText = ROW_STYLE;
    for (const { label, title, code } of buttons) {
      const button = makeButton(label, title, async () => {
        button.disabled = true;
        await this.#runs.silently(code)?.done.catch(() => {});
        button.disabled = false;
      });
      row.append(button);
    }
    if (note) {
      const text = row.appendChild(document.createElement("div"));
      text.style.cssText = NOTE_STYLE;
      text.role = "status";
      text.textContent = note;
    }
    this.#rows.set(cell, row);
    cell.outputArea.node.append(row); // later outputs are put before it
  }
}
