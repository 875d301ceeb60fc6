// Makes a prompt look like prose, and switches a cell between the agent and Python.
//
// The switch is a first line in the cell's source, so it is saved, and every front end honours it.

/** @import { JupyterFrontEnd } from "@jupyterlab/application" */
/** @import { Cell, ICellModel } from "@jupyterlab/cells" */
/** @import { Notebook, NotebookPanel } from "@jupyterlab/notebook" */
/** @import { Routes } from "./routes.js" */

import { addStyleSheet, IS_MAC } from "./browser.js";
import { AGENT_LINE } from "./routes.js";

const SWITCH = "antigravity:switch-cell";
const TO_PYTHON = "# python\n"; // as in routing/decision.py
const TO_AGENT = "%%agent\n";
const MARKER = /^\s*(?:# python[ \t]*(?:\n|$)|%%agent[ \t]*(?:\n|$)|%%agent[ \t]+(?!.*--))/;
const SET_ASIDE = `${TO_PYTHON}# %%agent `;

/**
 * @param {JupyterFrontEnd} app
 * @param {(panel: NotebookPanel) => Routes | undefined} routesOf
 */
export function addSwitch(app, routesOf) {
  addStyleSheet(new URL("prose.css", import.meta.url));
  const key = IS_MAC ? "⌘K" : "Ctrl+K";
  document.body.style.setProperty("--ag-switch-key", `"${key}"`);

  app.commands.addCommand(SWITCH, {
    label: "Switch Between Prompt and Python",
    execute() {
      const panel = /** @type {NotebookPanel | null} */ (app.shell.currentWidget);
      const [routes, cell] = [panel && routesOf(panel), panel?.content?.activeCell];
      if (routes && cell?.model.type === "code" && !cell.readOnly) {
        return switchCell(cell.model, routes);
      }
    },
  });
  app.commands.addKeyBinding({ command: SWITCH, keys: ["Accel K"], selector: ".jp-Notebook" });
  app.contextMenu.addItem({ command: SWITCH, selector: ".jp-Notebook .jp-CodeCell", rank: 12 });
}

/**
 * @param {Notebook} notebook
 * @param {Routes} routes
 */
export function showRoutes(notebook, routes) {
  /** @type {WeakMap<ICellModel, Cell>} */
  const widgets = new WeakMap();
  /** @param {ICellModel} model */
  const redraw = (model) => {
    const cell = widgets.get(model);
    if (cell && !cell.isDisposed && cell.node.dataset.agRoute !== routes.of(model)) {
      cell.node.dataset.agRoute = routes.of(model);
      /** @type {any} */ (cell.editor)?.editor.requestMeasure(); // the cursor has to follow the font
    }
  };
  const watchNewCells = () => {
    for (const cell of notebook.isDisposed ? [] : notebook.widgets) {
      const { model } = cell;
      if (model.type === "code" && widgets.get(model) !== cell) {
        widgets.set(model, cell);
        model.sharedModel.changed.connect((_, change) => {
          if (change.sourceChange) {
            routes.changed(model);
          }
        }, cell);
        routes.changed(model);
      }
    }
  };
  const changed = () => queueMicrotask(watchNewCells);
  const cells = notebook.model?.cells;
  cells?.changed.connect(changed);
  routes.listeners.add(redraw);
  notebook.disposed.connect(() => {
    cells?.changed.disconnect(changed);
    routes.listeners.delete(redraw);
  });
  changed();
}

/**
 * Takes away the line that forces the cell one way, and adds the other only if it is needed.
 * @param {ICellModel} cell
 * @param {Routes} routes
 */
async function switchCell(cell, routes) {
  const text = cell.sharedModel;
  const source = text.getSource();
  // Options cannot be guessed again, so they wait in a comment.
  if (source.startsWith(SET_ASIDE)) {
    return text.updateSource(0, SET_ASIDE.indexOf("%"), "");
  }
  const marker = MARKER.exec(source)?.[0] ?? "";
  if (!marker && AGENT_LINE.test(source)) {
    return text.updateSource(0, source.indexOf("%"), `${TO_PYTHON}# `);
  }
  const looked = routes.of(cell);
  const unforced = await routes.wouldSend(source.slice(marker.length));
  if (cell.isDisposed || !text.getSource().startsWith(marker)) {
    return;
  }
  const wasPrompt = marker ? AGENT_LINE.test(marker) : (unforced ?? looked === "prompt");
  const forced = wasPrompt ? TO_PYTHON : TO_AGENT;
  text.updateSource(0, marker.length, unforced === !wasPrompt ? "" : forced);
}
