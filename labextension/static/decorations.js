// Draws Ask again on a replayed turn, and folds away an output that holds only a mark.
// Neither is part of the output, so neither is saved, and an untrusted notebook has them too.

/** @import { CodeCell } from "@jupyterlab/cells" */
/** @import { Notebook } from "@jupyterlab/notebook" */

import { inspect } from "./marks.js";

const BUTTON_STYLE = `
  margin: 2px 0 4px; padding: 1px 8px; cursor: pointer;
  font: var(--jp-ui-font-size1) var(--jp-ui-font-family);
  color: var(--jp-ui-font-color1); background: var(--jp-layout-color1);
  border: 1px solid var(--jp-border-color1); border-radius: var(--jp-border-radius)`;

/** @type {WeakMap<Element, () => void>} Of buttons, by the node of the output's renderer. */
const removers = new WeakMap();
/** @type {WeakSet<Element>} */
const folded = new WeakSet();

/**
 * @param {Notebook} notebook
 * @param {(cell: CodeCell) => void} askAgain
 */
export function decorate(notebook, askAgain) {
  /** @type {WeakSet<object>} */
  const watched = new WeakSet();
  const watchNewCells = () => {
    for (const widget of notebook.widgets) {
      if (!watched.has(widget) && widget.model.type === "code") {
        const cell = /** @type {CodeCell} */ (widget);
        const redraw = oncePerTask(() => draw(cell, askAgain));
        watched.add(cell);
        cell.outputArea.outputLengthChanged.connect(redraw); // after any change, in fact
        draw(cell, askAgain);
      }
    }
  };
  const changed = oncePerTask(watchNewCells);
  const cells = notebook.model?.cells;
  cells?.changed.connect(changed);
  notebook.disposed.connect(() => cells?.changed.disconnect(changed));
  changed();
}

/**
 * @param {CodeCell} cell
 * @param {(cell: CodeCell) => void} askAgain
 */
function draw(cell, askAgain) {
  if (cell.isDisposed) {
    return;
  }
  const { model, widgets, maxNumberOutputs } = cell.outputArea;
  for (let index = 0; index < Math.min(model.length, widgets.length, maxNumberOutputs); index++) {
    const found = inspect(model.get(index));
    const { node } = widgets[index];
    const replayed = found?.mark.replayed === true;
    if (found?.alone && !replayed) {
      folded.add(node);
      node.style.display = "none";
    } else if (folded.delete(node)) {
      node.style.display = "";
    }
    const rendered = node.lastElementChild;
    if (rendered && replayed && !removers.has(rendered)) {
      const title = "This is a saved answer. Run the cell, and ask the model.";
      const button = makeButton("Ask again", title, () => askAgain(cell));
      button.className = "ag-ask-again";
      removers.set(rendered, keepIn(rendered, button));
    } else if (rendered && !replayed) {
      removers.get(rendered)?.();
      removers.delete(rendered);
    }
  }
}

/**
 * A renderer empties its node whenever it draws, which may be some time after the change.
 * @param {Element} node
 * @param {Element} button
 * @returns {() => void} Takes the button away.
 */
function keepIn(node, button) {
  const observer = new MutationObserver(() => button.parentNode || node.append(button));
  node.append(button);
  observer.observe(node, { childList: true });
  return () => {
    observer.disconnect();
    button.remove();
  };
}

/**
 * @param {string} label
 * @param {string} title
 * @param {() => void} action
 */
export function makeButton(label, title, action) {
  const button = document.createElement("button");
  button.textContent = label;
  button.title = title;
  button.style.cssText = BUTTON_STYLE;
  button.onclick = action;
  return button;
}

/** @param {() => void} work */
function oncePerTask(work) {
  let due = false;
  return () => {
    if (!due) {
      due = true;
      queueMicrotask(() => {
        due = false;
        work();
      });
    }
  };
}
