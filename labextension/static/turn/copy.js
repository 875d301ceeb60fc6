// One Copy button, which goes to whichever block of a turn the pointer or the keyboard is on.

import { makeButton } from "../decorations.js";

const BLOCKS = ".jp-OutputArea .ag :is(pre, table)";

export function offerCopy() {
  /** @type {HTMLElement | null} */
  let block = null;
  const holder = document.createElement("div");
  holder.className = "ag-copy";
  const button = makeButton("Copy", "Copy this block", async () => {
    // A table's `innerText` has tabs between its cells, which a spreadsheet reads.
    const text = block instanceof HTMLTableElement ? block.innerText : block?.textContent;
    button.textContent = (await copy(text ?? "")) ? "Copied" : "Not copied";
  });
  holder.append(button);

  const follow = (/** @type {Event} */ { target, type }) => {
    if (!(target instanceof Element) || holder.contains(target)) {
      return;
    }
    const found = /** @type {HTMLElement | null} */ (target.closest(BLOCKS));
    // JupyterLab moves the focus to a cell that is pressed, just before the press on Copy arrives.
    if (found !== block && (found || type !== "focusin")) {
      block = found;
      button.textContent = "Copy";
      if (found) {
        found.before(holder);
      } else {
        holder.remove();
      }
    }
  };
  document.addEventListener("pointerover", follow);
  document.addEventListener("focusin", follow);
}

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A server on plain HTTP has no `navigator.clipboard`.
    const supply = (/** @type {ClipboardEvent} */ event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    return copied;
  }
}
