// The keys within a question's card, where JupyterLab's own shortcuts are switched off.

/** @param {() => void} leave Gives the keyboard back to the notebook. */
export function guardCards(leave) {
  window.addEventListener(
    "keydown",
    (event) => {
      const { target, key } = event;
      const card = target instanceof HTMLElement && target.closest(".ag-slot .ag-card");
      if (!card) {
        return;
      }
      const modified = event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;
      // On the control itself, since the shortcuts of command mode match whatever has the focus.
      const saves = key === "s" && (event.ctrlKey || event.metaKey);
      target.toggleAttribute("data-lm-suppress-shortcuts", !saves);
      const deliberate = !modified && !event.repeat;
      if (key === "Escape") {
        target.blur();
        leave();
      } else if (target instanceof HTMLTextAreaElement) {
        if (key === "Enter" && modified) {
          event.preventDefault();
          /** @type {HTMLElement | null} */ (card.querySelector(".jupyter-button"))?.focus();
        }
      } else if (key === "Enter" || (key === " " && target instanceof HTMLButtonElement)) {
        if (!deliberate) {
          event.preventDefault(); // a browser would press the button whatever else is held
        }
      }
    },
    true,
  );
}
