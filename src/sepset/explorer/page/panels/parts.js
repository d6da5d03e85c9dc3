/** Controls that several panels have. */

import { element } from "../dom.js";
import { reveal } from "../graph/viewport.js";
import { labelOf, select, state } from "../store.js";

/** @import { Child } from "../dom.js" */
/** @import { Inquiry } from "../inquiry.js" */
/** @import { Trail } from "../types.js" */

/**
 * @typedef {object} Panel
 * @property {() => Child[]} draw
 * @property {() => boolean} [applies] Whether it has a tab for the model that is open.
 * @property {Inquiry<any>} [inquiry] Its question, which is kept current while it is in sight.
 * @property {() => void} [open] Its tab was chosen.
 * @property {(id: number) => void} [pick] A node was chosen in the graph. It may only fill a gap.
 * @property {() => Trail | null} [trail] What to highlight in the graph.
 */

const ALPHABET = new Intl.Collator(undefined, { numeric: true });

/** In the order of their cards' names. @param {typeof state.network.nodes} nodes */
export const alphabetical = (nodes) =>
  nodes.toSorted((a, b) => ALPHABET.compare(labelOf(a.name), labelOf(b.name)));

/**
 * An inquiry's answer, which is marked unless it is current.
 * @template T
 * @param {Inquiry<T>} inquiry
 * @param {(answer: T) => Child[]} show
 */
export function answerOf(inquiry, show) {
  const { answer, isWanted, isBusy, isCurrent } = inquiry;
  if (!isWanted) return null;
  const freshness = isCurrent ? "current" : isBusy ? "waiting" : "stale";
  const content =
    answer instanceof Error
      ? [problem(answer.message, () => inquiry.retry())]
      : answer === null
        ? [isBusy && hint("Working…")]
        : show(answer);
  return element("div", { class: "answer", "data-freshness": freshness }, ...content);
}

/**
 * @param {string} message
 * @param {() => unknown} retry
 */
export function problem(message, retry) {
  const button = element("button", { class: "link", onclick: retry }, "Try again");
  return element("p", { class: "problem" }, `${message} `, button);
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
 * @param {number | null} chosen
 * @param {(id: number | null) => void} choose
 */
export function nodeChooser(label, chosen, choose, nodes = state.network.nodes) {
  const options = alphabetical(nodes).map(
    ({ id, name }) => /** @type {[string, string]} */ ([String(id), labelOf(name)]),
  );
  return chooser(label, [["", "Choose a node…"], ...options], String(chosen), (value) =>
    choose(Number(value) || null),
  );
}

/** A node's name, which leads to its card. @param {string} name */
export function nodeLink(name) {
  const onclick = () => {
    select(state.nodes.get(name)?.id ?? null);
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
    element("span", { class: "score" }, figure),
  );
  const bar = element("div", { class: "meter", style: `width:${100 * share}%` });
  return element("li", {}, line, bar, ...details);
}

/**
 * A check box. It is a button, since a redraw cannot tick a real one.
 * @param {string} label
 * @param {boolean} isTicked
 * @param {() => unknown} onclick
 */
export function tickBox(label, isTicked, onclick, isLabelShown = true) {
  const looks = { class: "tick", role: "checkbox", "aria-checked": String(isTicked) };
  return element("button", { ...looks, "aria-label": label, onclick }, isLabelShown && label);
}
