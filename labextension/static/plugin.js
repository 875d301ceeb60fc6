// Joins the parts to each notebook that is opened. The other end is antigravity_kernel/jupyter/.

/** @import { JupyterFrontEndPlugin } from "@jupyterlab/application" */
/** @import { CodeCell } from "@jupyterlab/cells" */
/** @import { DocumentRegistry } from "@jupyterlab/docregistry" */
/** @import { INotebookModel, NotebookActions, NotebookPanel } from "@jupyterlab/notebook" */
/** @typedef {DocumentRegistry.IContext<INotebookModel>} Context */

import { Channel } from "./channel.js";
import { decorate } from "./decorations.js";
import { InheritedRuns } from "./inherited.js";
import { Reader } from "./reader.js";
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
      /** @type {WeakMap<object, Runs>} By model, which all views of a notebook share. */
      const notebooks = new WeakMap();

      app.docRegistry.addWidgetExtension("Notebook", {
        /**
         * @param {NotebookPanel} panel
         * @param {Context} context
         */
        createNew(panel, context) {
          const runs = notebooks.get(context.model) ?? connect(context);
          notebooks.set(context.model, runs);
          decorate(panel.content, (/** @type {CodeCell} */ cell) =>
            runs.askAgain(cell.model.id, () =>
              actions.runCells(panel.content, [cell], context.sessionContext),
            ),
          );
        },
      });

      actions.executionScheduled.connect((_, { notebook, cell }) => {
        notebooks.get(notebook.model ?? {})?.scheduled(cell.model);
      });
      actions.executed.connect((_, { notebook, cell }) => {
        if (cell.model.type === "markdown") {
          notebooks.get(notebook.model ?? {})?.scheduled(cell.model);
        }
      });
      actions.outputCleared?.connect((_, { notebook, cell }) => {
        notebooks.get(notebook.model ?? {})?.cleared.delete(cell.model.id);
      });
      // Run All in a notebook of one cell looks like running that cell, but for the command.
      app.commands.commandExecuted.connect((_, { id }) => {
        if (RUNS_MANY.test(id)) {
          const panel = /** @type {NotebookPanel | null} */ (app.shell.currentWidget);
          notebooks.get(panel?.model ?? {})?.scheduledMany();
        }
      });
    },
  };
}

/** @param {Context} context */
function connect(context) {
  const channel = new Channel(context.sessionContext);
  const runs = new Runs(context);
  new Reader(context, runs, channel);
  new InheritedRuns(context, runs, channel);
  return runs;
}
