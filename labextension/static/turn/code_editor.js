// Colours the text area in which the agent's code is edited, by drawing the same text behind it.

/** @import { IEditorLanguageRegistry } from "@jupyterlab/codemirror" */

const PAUSE_MILLISECONDS = 200;

/**
 * @param {Element} editor
 * @param {IEditorLanguageRegistry | null | undefined} languages
 */
export function colourEditor(editor, languages) {
  const area = editor.querySelector("textarea");
  if (!area) {
    return;
  }
  const backdrop = editor.appendChild(document.createElement("pre"));
  backdrop.ariaHidden = "true";
  const name = /\bag-language-(\w+)/.exec(editor.className)?.[1] ?? "";
  const language = languages?.findByName(name);

  const draw = async () => {
    const text = `${area.value}\n`;
    backdrop.textContent = text;
    if (languages && language) {
      const coloured = document.createElement("span");
      await languages.highlight(text, language, coloured);
      if (coloured.textContent === text && backdrop.textContent === text) {
        backdrop.replaceChildren(coloured);
      }
    }
  };

  // The kernel works out the notes from this copy. It gets the editor's own text on leaving it.
  let pause = 0;
  const sendCopy = () => {
    const copy = editor.parentElement?.querySelector(".ag-as-typed textarea");
    if (copy instanceof HTMLTextAreaElement) {
      copy.value = area.value;
      copy.dispatchEvent(new Event("change", { bubbles: true }));
    }
  };

  area.addEventListener("input", () => {
    void draw();
    clearTimeout(pause);
    pause = setTimeout(sendCopy, PAUSE_MILLISECONDS);
  });
  area.spellcheck = false;
  editor.classList.add("ag-coloured");
  void draw();
  // Edit was pressed a moment ago, unless the user has gone to type somewhere else since.
  const { activeElement, body } = document;
  if (activeElement === body || !activeElement?.matches("input, textarea, [contenteditable]")) {
    area.focus({ preventScroll: true });
  }
}
