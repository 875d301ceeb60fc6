// Where each cell would go if it ran now: to the agent or to Python. The kernel decides, and this
// keeps its answers.

/** @import { ICellModel } from "@jupyterlab/cells" */
/** @import { Channel } from "./channel.js" */
/** @import { Context } from "./plugin.js" */
/** @typedef {"prompt" | "python" | "undecided"} Route */
/** @typedef {{prompt: boolean, lasting: boolean}} Verdict One that lasts depends on no variable. */

import { marksOf } from "./marks.js";

export const AGENT_LINE = /^\s*%%agent(?!\S)/;
const PATIENCE_MS = 600;
const MOST_CELL_CHARS = 100_000; // the kernel reads far less
const MOST_QUESTION_CHARS = 1_000_000; // the server hangs up on a message of 10 MB

export class Routes {
  /** @type {Set<(cell: ICellModel) => void>} Told of each cell whose route may have changed. */
  listeners = new Set();

  /** @type {boolean | null} Whether the kernel takes prose, or null until it has said. */
  #takesProse = null;
  /** @type {WeakMap<ICellModel, Verdict & {source: string}>} */
  #verdicts = new WeakMap();
  /** @type {Map<number, (verdicts: Verdict[]) => void>} By question. */
  #waiting = new Map();
  #asked = 0;
  /** @type {Set<ICellModel>} To be asked about. */
  #due = new Set();
  /** @type {WeakSet<ICellModel>} Edited, and not answered for in time. */
  #overdue = new WeakSet();
  #context;
  #channel;

  /**
   * @param {Context} context
   * @param {Channel} channel
   */
  constructor(context, channel) {
    this.#context = context;
    this.#channel = channel;
    channel.on("routes", () => this.#meet(true));
    channel.on("routed", ({ question, verdicts }) => {
      this.#waiting.get(question)?.(verdicts);
      this.#waiting.delete(question);
    });
    const session = context.sessionContext;
    const greet = async () => {
      const kernel = session.session?.kernel;
      this.#takesProse = null;
      const info = await kernel?.info;
      if (info && kernel === session.session?.kernel) {
        this.#meet(info.implementation === "antigravity");
      }
    };
    session.kernelChanged.connect(greet);
    void greet();
    session.statusChanged.connect((_, status) => status === "idle" && this.#review());
  }

  /**
   * @param {ICellModel} cell
   * @returns {Route}
   */
  of(cell) {
    const source = cell.sharedModel.getSource();
    if (AGENT_LINE.test(source)) {
      return "prompt";
    }
    if (this.#takesProse === false || !source) {
      return "python";
    }
    const verdict = this.#verdicts.get(cell);
    const wasSameCode = !verdict?.prompt && firstLine(verdict?.source) === firstLine(source);
    if (this.#overdue.has(cell) && !wasSameCode) {
      return "undecided";
    }
    // Until the kernel has started, a saved answer shows that its cell was a prompt.
    const isPrompt = verdict?.prompt ?? marksOf(cell).some((mark) => mark.prompt === source.trim());
    return isPrompt ? "prompt" : "python";
  }

  /**
   * The cell is new on the page, or has been edited.
   * @param {ICellModel} cell
   */
  changed(cell) {
    this.#tell(cell);
    this.#schedule(cell);
  }

  /**
   * Whether the kernel would send this text, or null if it does not say in time.
   * @param {string} source
   * @returns {Promise<boolean | null>}
   */
  wouldSend(source) {
    return new Promise((resolve) => {
      if (this.#takesProse === false) {
        return resolve(false);
      }
      setTimeout(() => resolve(null), PATIENCE_MS);
      if (this.#takesProse) {
        this.#ask([source], ([verdict]) => resolve(verdict.prompt));
      }
    });
  }

  /** @param {boolean} takesProse */
  #meet(takesProse) {
    this.#takesProse = takesProse;
    this.#cells().forEach((cell) => this.changed(cell));
  }

  /** A run may have defined a name, and a restart has dropped the names and any open question. */
  #review() {
    for (const cell of this.#cells()) {
      const verdict = this.#verdicts.get(cell);
      if (!verdict?.lasting || this.#overdue.has(cell)) {
        this.#schedule(cell);
      }
    }
  }

  #cells() {
    const { cells } = this.#context.model;
    return cells ? [...cells].filter((cell) => cell.type === "code") : [];
  }

  /** @param {ICellModel} cell */
  #schedule(cell) {
    if (!this.#takesProse) {
      return;
    }
    if (!this.#due.size) {
      setTimeout(() => this.#askAboutDue(), 50); // one question for a burst of keys or of runs
    }
    this.#due.add(cell);
  }

  #askAboutDue() {
    const cells = [...this.#due].filter((cell) => !cell.isDisposed);
    this.#due.clear();
    while (this.#takesProse && cells.length) {
      /** @type {Map<ICellModel, string>} */
      const sources = new Map();
      for (let size = 0; size < MOST_QUESTION_CHARS && cells.length; ) {
        const cell = /** @type {ICellModel} */ (cells.pop());
        const source = cell.sharedModel.getSource();
        sources.set(cell, source);
        size += source.length;
      }
      this.#askAbout(sources);
    }
  }

  /** @param {Map<ICellModel, string>} sources */
  #askAbout(sources) {
    const timer = setTimeout(() => {
      for (const [cell, source] of sources) {
        if (this.#verdicts.has(cell) && this.#verdicts.get(cell)?.source !== source) {
          this.#overdue.add(cell);
          this.#tell(cell);
        }
      }
    }, PATIENCE_MS);
    this.#ask([...sources.values()], (verdicts) => {
      clearTimeout(timer);
      [...sources].forEach(([cell, source], index) => {
        this.#verdicts.set(cell, { ...verdicts[index], source });
        this.#overdue.delete(cell);
        this.#tell(cell);
      });
    });
  }

  /**
   * @param {string[]} sources
   * @param {(verdicts: Verdict[]) => void} onAnswer
   */
  #ask(sources, onAnswer) {
    const question = ++this.#asked;
    this.#waiting.set(question, onAnswer);
    const texts = sources.map((source) => source.slice(0, MOST_CELL_CHARS));
    this.#channel.send("route", { question, sources: texts });
  }

  /** @param {ICellModel} cell */
  #tell(cell) {
    if (!cell.isDisposed) {
      this.listeners.forEach((listener) => listener(cell));
    }
  }
}

/** @param {string} [source] */
function firstLine(source = "") {
  return source.split("\n", 1)[0];
}
