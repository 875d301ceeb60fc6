// What the page adds to a turn that the kernel draws: keys, colours, Copy, and a way back to it.

/** @import { JupyterFrontEndPlugin } from "@jupyterlab/application" */
/** @import { NotebookActions, NotebookPanel } from "@jupyterlab/notebook" */

import { addStyleSheet, IS_MAC } from "../browser.js";
import { Attention } from "./attention.js";
import { guardCards } from "./card_keys.js";
import { colourEditor } from "./code_editor.js";
import { offerCopy } from "./copy.js";

const REVIEW = "antigravity:go-to-question";
const REVIEW_KEYS = "Accel Shift Y";

/**
 * @param {typeof NotebookActions} actions
 * @param {typeof import("@jupyterlab/codemirror").IEditorLanguageRegistry | undefined} registry
 * @returns {JupyterFrontEndPlugin<void>}
 */
export function plugin(actions, registry) {
  return {
    id: "antigravity-kernel:turn",
    description:
      "Keeps the Antigravity agent's questions in sight, and within reach of the keyboard.",
    autoStart: true,
    optional: registry ? [registry] : [],
    activate(app, languages) {
      addStyleSheet(new URL("turn.css", import.meta.url));

      const keys = IS_MAC ? "⇧⌘Y" : "Ctrl+Shift+Y";
      const attention = new Attention(
        app.shell,
        (live) => {
          for (const row of live.querySelectorAll(".ag-bar")) {
            /** @type {HTMLElement} */ (row).dataset.agKeys = keys;
          }
          for (const editor of live.querySelectorAll(".ag-editor:not(.ag-coloured)")) {
            colourEditor(editor, languages);
          }
        },
        keys,
      );
      app.docRegistry.addWidgetExtension("Notebook", {
        createNew: (/** @type {NotebookPanel} */ panel) => attention.follow(panel),
      });
      actions.executionScheduled.connect(() => attention.expect());

      app.commands.addCommand(REVIEW, {
        label: "Go to the Agent's Question",
        describedBy: { args: { type: "object", properties: {} } },
        execute: () => attention.review(),
      });
      app.commands.addKeyBinding({ command: REVIEW, keys: [REVIEW_KEYS], selector: "body" });
      guardCards(() => app.shell.currentWidget?.activate());
      offerCopy();
    },
  };
}
