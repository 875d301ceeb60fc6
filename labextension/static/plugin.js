// Joins the parts to each notebook that is opened. The other end is antigravity_kernel/jupyter/.

/** @import { JupyterFrontEndPlugin } from "@jupyterlab/application" */
/** @import { CodeCell } from "@jupyterlab/cells" */
/** @import { DocumentRegistry } from "@jupyterlab/docregistry" */
/** @import { INotebookModel, Notebook, NotebookActions, NotebookPanel } from "@jupyterlab/notebook" */
/** @typedef {DocumentRegistry.IContext<INotebookModel>} Context */

import { Buttons } from "./buttons.js";
import { Channel } from "./channel.js";
import { decorate } from "./decorations.js";
import { Editor } from "./editor.js";
import { reportErrors } from "./errors.js";
import { InheritedRuns } from "./inherited.js";
import { lendRequests } from "./lending.js";
import { addSwitch, showRoutes } from "./prose.js";
import { Reader } from "./reader.js";
import { Routes } from "./routes.js";
import { Runs } from "./runs.js";

const RUNS_MANY = /^notebook:run-all-(cells|above|below)$/;

/**
 * @param {typeof NotebookActions} actions
 * @returns {JupyterFrontEndPlugin<void>}
 */
export function plugin(actions) {
  return {
    id: "antigravity-kernel:page",
    description: "Gives the Antigravity agent the notebook as it stands in the browser.",
    autoStart: true,
    activate(app) {
      /** @type {WeakMap<object, ReturnType<typeof connect>>} By model, which all views share. */
      const notebooks = new WeakMap();

      app.docRegistry.addWidgetExtension("Notebook", {
        /**
         * @param {NotebookPanel} panel
         * @param {Context} context
         */
        createNew(panel, context) {
          const parts = notebooks.get(context.model) ?? connect(context, actions);
          const { runs, views } = parts;
          notebooks.set(context.model, parts);
          views.add(panel.content);
          panel.content.disposed.connect((view) => views.delete(view));
          showRoutes(panel.content, parts.routes);
          decorate(panel.content, (/** @type {CodeCell} */ cell) =>
            runs.askAgain(cell.model.id, () =>
              actions.runCells(panel.content, [cell], context.sessionContext),
            ),
          );
        },
      });

      addSwitch(app, (panel) => notebooks.get(panel.model ?? {})?.routes);

      actions.executionScheduled.connect((_, { notebook, cell }) => {
        notebooks.get(notebook.model ?? {})?.buttons.withdraw(cell.model.id);
        notebooks.get(notebook.model ?? {})?.runs.scheduled(cell.model);
      });
      actions.executed.connect((_, { notebook, cell }) => {
        if (cell.model.type === "markdown") {
          notebooks.get(notebook.model ?? {})?.runs.scheduled(cell.model);
        }
      });
      actions.outputCleared?.connect((_, { notebook, cell }) => {
        notebooks.get(notebook.model ?? {})?.buttons.withdraw(cell.model.id);
        notebooks.get(notebook.model ?? {})?.runs.cleared.delete(cell.model.id);
      });
      // Run All in a notebook of one cell looks like running that cell, but for the command.
      app.commands.commandExecuted.connect((_, { id }) => {
        if (RUNS_MANY.test(id)) {
          const panel = /** @type {NotebookPanel | null} */ (app.shell.currentWidget);
          notebooks.get(panel?.model ?? {})?.runs.scheduledMany();
        }
      });
    },
  };
}

/**
 * @param {Context} context
 * @param {typeof NotebookActions} actions
 */
function connect(context, actions) {
  /** @type {Set<Notebook>} */
  const views = new Set();
  const channel = new Channel(context.sessionContext);
  const runs = new Runs(context);
  new Reader(context, runs, channel);
  new InheritedRuns(context, runs, channel);
  new Editor(context, runs, channel);
  lendRequests(runs, channel, views);
  reportErrors(context, channel);
  channel.answer("start", ({ cells }) => {
    const [view] = views;
    const chosen = view.widgets.filter((cell) => cells.includes(cell.model.id));
    void actions.runCells(view, chosen, context.sessionContext);
    return {};
  });
  const routes = new Routes(context, channel);
  return { runs, views, routes, buttons: new Buttons(context, runs, channel, views) };
}
