/** Controls that several panels have. */

import { element } from "../dom.js";
import { reveal } from "../graph/viewport.js";
import { standingQuestion } from "../server.js";
import { labelOf, select, state } from "../store.js";

/** @import { Child } from "../dom.js" */

/**
 * @typedef {object} Panel
 * @property {() => void} ask Bring its answer up to date.
 * @property {() => Child[]} draw
 * @property {() => boolean} isBusy
 * @property {(name: string) => void} [pick] Take a node that was chosen in the graph.
 * @property {() => void} [leave]
 */

const ALPHABET = new Intl.Collator(undefined, { numeric: true });

/** Panels dispatch "change" here when they have something new to draw. */
export const panelEvents = new EventTarget();

export const changed = () => panelEvents.dispatchEvent(new Event("change"));

/**
 * A question with its latest answer.
 * @template T
 */
export class Inquiry {
  /** @type {T | Error | null} */
  answer = null;
  isBusy = false;

  /**
   * @param {string} question
   * @param {() => void} taken
   */
  constructor(question, taken = () => {}) {
    this.send = standingQuestion(question, (/** @type {T | Error} */ answer) => {
      Object.assign(this, { answer, isBusy: false });
      taken();
      changed();
    });
  }

  /** @param {object | null} parameters Null if there is nothing to ask. */
  ask(parameters) {
    this.isBusy = parameters !== null;
    if (!parameters) this.answer = null;
    this.send(parameters);
    changed();
  }

  /** @param {(answer: T) => Child[]} show */
  draw(show) {
    const { answer } = this;
    if (answer instanceof Error) return element("p", { class: "problem" }, answer.message);
    const waiting = this.isBusy && hint("Working…");
    return element("div", { class: "answer" }, ...(answer === null ? [waiting] : show(answer)));
  }
}

/** @param {string} text */
export const hint = (text) => element("p", { class: "hint" }, text);

/**
 * @param {string} label
 * @param {[string, string][]} options Values, each with its text.
 * @param {string | null} chosen
 * @param {(value: string) => void} choose
 */
export function chooser(label, options, chosen, choose) {
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => choose(target.value);
  const items = options.map(([value, text]) =>
    element("option", { value, selected: value === chosen }, text),
  );
  const list = element("select", { "aria-label": label, onchange }, ...items);
  return element("label", { class: "field" }, label, list);
}

/**
 * @param {string} label
 * @param {string | null} chosen
 * @param {(name: string) => void} choose
 * @param {string[]} names
 */
export function nodeChooser(label, chosen, choose, names = [...state.nodes.keys()]) {
  const options = names.map((name) => /** @type {[string, string]} */ ([name, labelOf(name)]));
  options.sort((a, b) => ALPHABET.compare(a[1], b[1]));
  return chooser(label, [["", "Choose a node…"], ...options], chosen, choose);
}

/** A node's name, which leads to its card. @param {string} name */
export function nodeLink(name) {
  const onclick = () => {
    select(name);
    reveal(name);
  };
  return element("button", { class: "link", onclick }, labelOf(name));
}

/**
 * @param {string} label
 * @param {() => unknown} remove
 */
export function removeButton(label, remove) {
  // The second click of a pair would hit the next button, which has moved up.
  const onclick = (/** @type {MouseEvent} */ { detail }) => detail < 2 && remove();
  return element("button", { class: "remove", "aria-label": label, title: label, onclick }, "×");
}

/**
 * An item of a ranking, with a bar.
 * @param {Child} subject
 * @param {string} figure
 * @param {number} share Of the longest bar.
 * @param {...Child} details
 */
export function ranked(subject, figure, share, ...details) {
  const line = element(
    "div",
    { class: "line" },
    element("span", {}, subject),
    element("span", {}, figure),
  );
  const bar = element("div", { class: "meter", style: `width:${100 * share}%` });
  return element("li", {}, line, bar, ...details);
}
