// Keeps a live turn within reach wherever the user has scrolled, and says when it waits for them.

/** @import { JupyterFrontEnd } from "@jupyterlab/application" */
/** @import { NotebookPanel } from "@jupyterlab/notebook" */
/** @typedef {{index: number, live: Element, bar: Element, card: Element | null}} Turn */

import { makeButton } from "../decorations.js";

const OUR_WIDGETS = "a9719a71"; // how their ids begin
const WAITING_TITLE = "● Waiting for you – ";
const DRAWING_MILLISECONDS = 120; // from a widget's message until it is on the page
const POLL_MILLISECONDS = 300;
const LINGERING_MILLISECONDS = 5000; // the first widgets of a page take longest to draw
const SETTLING_LOOKS = 5; // Lab scrolls again by itself while it measures a cell that has grown

export class Attention {
  /** @type {Set<NotebookPanel>} Those in which a turn is live, or may be about to be. */
  #watched = new Set();
  /** @type {WeakMap<NotebookPanel, HTMLElement>} */
  #docks = new WeakMap();
  /** @type {WeakSet<Element>} */
  #seenCards = new WeakSet();
  /** @type {{card: Element, looks: number} | null} A new question, which is held in sight. */
  #settling = null;
  #userHasMovedOn = false;
  #lastMessage = 0;
  #soon = 0;
  #poll = 0;
  #shell;
  #improve;
  #keys;

  /**
   * @param {JupyterFrontEnd.IShell} shell
   * @param {(live: Element) => void} improve Called whenever a live turn may have changed.
   * @param {string} keys Those that go to the question, as the user reads them.
   */
  constructor(shell, improve, keys) {
    this.#shell = shell;
    this.#improve = improve;
    this.#keys = keys;
    for (const type of ["keydown", "pointerdown", "wheel"]) {
      const note = (/** @type {Event} */ { target }) => {
        const answers = type !== "wheel" && target instanceof Element && target.closest(".ag-card");
        this.#userHasMovedOn = !answers;
        this.#settling = null;
      };
      document.addEventListener(type, note, { capture: true, passive: true });
    }
  }

  /** @param {NotebookPanel} panel */
  follow(panel) {
    panel.sessionContext.iopubMessage.connect((_, { content }) => {
      const id = /** @type {any} */ (content).comm_id;
      if (id?.startsWith(OUR_WIDGETS) && !id.includes("-") && !panel.isDisposed) {
        this.#watched.add(panel);
        this.#lastMessage = performance.now();
        // A hidden tab's repeating timers run once a minute, so each message brings its own look.
        this.#soon ||= setTimeout(() => {
          this.#soon = 0;
          this.#look();
        }, DRAWING_MILLISECONDS);
        this.#poll ||= setInterval(() => this.#look(), POLL_MILLISECONDS);
      }
    });
  }

  /** The user has run a cell, and wants to see what comes of it. */
  expect() {
    this.#userHasMovedOn = false;
  }

  /** Show the waiting question, or else Stop, and give it the keyboard. This answers nothing. */
  async review() {
    const found = [...this.#watched].flatMap((panel) => {
      const turn = liveTurn(panel);
      return turn ? [{ panel, turn }] : [];
    });
    const asking = found.filter(({ turn }) => turn.card);
    const candidates = asking.length ? asking : found;
    const chosen =
      candidates.find(({ panel }) => panel === this.#shell.currentWidget) ?? candidates[0];
    if (chosen) {
      await this.#focus(chosen.panel, chosen.turn);
    }
  }

  /**
   * @param {NotebookPanel} panel
   * @param {Turn} turn
   */
  async #focus(panel, turn) {
    if (panel !== this.#shell.currentWidget) {
      this.#shell.activateById(panel.id);
      await new Promise(requestAnimationFrame);
    }
    await reveal(panel, turn);
    this.#improve(turn.live);
    const first = (turn.card ?? turn.bar).querySelector("input, .jupyter-button");
    /** @type {HTMLElement | null} */ (first)?.focus({ preventScroll: true });
  }

  #look() {
    let waiting = false;
    for (const panel of this.#watched) {
      const turn = liveTurn(panel);
      if (turn) {
        this.#improve(turn.live);
      } else if (performance.now() - this.#lastMessage > LINGERING_MILLISECONDS) {
        this.#watched.delete(panel);
      }
      if (!panel.isDisposed) {
        this.#attend(panel, turn);
      }
      waiting ||= Boolean(turn?.card);
    }
    const title = (waiting ? WAITING_TITLE : "") + document.title.replace(WAITING_TITLE, "");
    if (title !== document.title) {
      document.title = title;
    }
    if (!this.#watched.size) {
      clearInterval(this.#poll);
      this.#poll = 0;
    }
  }

  /**
   * @param {NotebookPanel} panel
   * @param {Turn | null} turn
   */
  #attend(panel, turn) {
    const { "ag-waiting": waited, ...others } = panel.title.dataset;
    if (turn?.card && !waited) {
      panel.title.dataset = { ...others, "ag-waiting": "true" };
    } else if (waited && !turn?.card) {
      panel.title.dataset = others;
      // The keyboard was in the card, and would be nowhere now.
      if (document.activeElement === document.body && panel === this.#shell.currentWidget) {
        panel.content.activeCell?.node.focus({ preventScroll: true });
      }
    }
    if (turn?.card && this.#isSettling(turn.card) && !isReadable(panel, turn)) {
      // Only the page moves. The keyboard stays where it is, so that no key can answer by accident.
      void scrollTo(panel, turn);
    } else if (turn && !isInSight(panel, turn)) {
      this.#drawDock(panel, turn);
    } else {
      this.#docks.get(panel)?.remove();
      this.#docks.delete(panel);
    }
  }

  /**
   * Whether a question has only just come, to a user who is waiting for it. Each call is a look.
   * @param {Element} card
   */
  #isSettling(card) {
    if (!this.#seenCards.has(card)) {
      this.#seenCards.add(card);
      this.#settling = this.#userHasMovedOn ? null : { card, looks: 0 };
    }
    return this.#settling?.card === card && this.#settling.looks++ < SETTLING_LOOKS;
  }

  /**
   * It has no Allow, because a question is answered only where all of it can be read.
   * @param {NotebookPanel} panel
   * @param {Turn} turn
   */
  #drawDock(panel, turn) {
    let dock = this.#docks.get(panel);
    if (!dock) {
      const show = makeButton("Show", `Go to the turn (${this.#keys})`, () => {
        const now = liveTurn(panel);
        return now && reveal(panel, now);
      });
      const stop = makeButton("Stop", "Stop the agent", () =>
        liveTurn(panel)?.bar.querySelector("button")?.click(),
      );
      dock = panel.node.appendChild(document.createElement("div"));
      dock.append(document.createElement("span"), show, stop);
      this.#docks.set(panel, dock);
    }
    const status = turn.bar.querySelector(".ag-dim")?.textContent;
    const text = [status, turn.card?.querySelector("p")?.textContent].filter(Boolean).join(": ");
    dock.className = turn.card ? "ag-dock ag-asking" : "ag-dock";
    dock.children[0].textContent = text;
  }
}

/**
 * Cell by cell, since one that is out of sight may be detached from the page.
 * @param {NotebookPanel} panel
 * @returns {Turn | null}
 */
function liveTurn(panel) {
  const status = panel.isDisposed ? undefined : panel.sessionContext.session?.kernel?.status;
  // A kernel that has died leaves its widgets behind.
  if (status !== "busy" && status !== "unknown") {
    return null;
  }
  for (const [index, cell] of panel.content.widgets.entries()) {
    const [bar] = cell.node.getElementsByClassName("ag-bar");
    const live = bar?.closest(".ag-live");
    if (live && !live.matches(".jupyter-widgets-disconnected")) {
      return { index, live, bar, card: live.querySelector(".ag-card") };
    }
  }
  return null;
}

/**
 * @param {NotebookPanel} panel
 * @param {Turn} turn
 */
function isInSight(panel, { bar, card }) {
  const target = (card?.querySelector(".ag-choices") ?? bar).getBoundingClientRect();
  const view = panel.content.node.getBoundingClientRect();
  const bottom = Math.min(view.bottom, window.innerHeight);
  return target.height > 0 && target.top >= view.top && target.bottom <= bottom + 1;
}

/**
 * A long question is read from its beginning, and its buttons follow down the window.
 * @param {NotebookPanel} panel
 * @param {Turn} turn
 */
function isReadable(panel, turn) {
  const top = panel.content.node.getBoundingClientRect().top;
  return isInSight(panel, turn) && (turn.card?.getBoundingClientRect().top ?? top) >= top - 1;
}

/**
 * @param {NotebookPanel} panel
 * @param {Turn} turn
 */
async function reveal(panel, turn) {
  if (!isInSight(panel, turn)) {
    await scrollTo(panel, turn);
  }
}

/**
 * @param {NotebookPanel} panel
 * @param {Turn} turn
 */
async function scrollTo(panel, turn) {
  if (!turn.bar.getBoundingClientRect().height) {
    await panel.content.scrollToItem(turn.index).catch(() => {});
  }
  turn.live.scrollIntoView({ block: "end" });
  if (!isReadable(panel, turn)) {
    turn.card?.scrollIntoView({ block: "start" });
  }
}
