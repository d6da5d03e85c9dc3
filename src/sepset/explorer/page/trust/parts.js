/** What the views about trust and causes share. */

import { element, find } from "../dom.js";
import { isKind } from "../kinds.js";
import { rounded } from "../numbers.js";
import { labelOf, shownState } from "../store.js";

/** @typedef {number | "Infinity" | "-Infinity" | null} Figure Null where there is none. */

/** Whether the model is a network, as against a diagram or one over time. */
export const isNetwork = () => isKind("discrete", "mixed");

/** The library's warnings about an answer. @param {string[]} notes */
export const noted = (notes) => notes.map((note) => element("p", { class: "note" }, note));

/** @param {Figure} figure */
export function written(figure, digits = 3) {
  if (figure === null) return "–";
  return rounded(Number(figure), digits).replace("Infinity", "∞").replace(/^-/, "−");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  const number = count < 10 ? rounded(count, 2) : Math.round(count).toLocaleString("en");
  return `${number} ${noun}${number === "1" ? "" : "s"}`;
}

/** The parents' states in a row of a table. @param {[string, string][]} parents */
export const condition = (parents) =>
  parents.map(([parent, label]) => `${labelOf(parent)} = ${shownState(parent, label)}`).join(", ");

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

/**
 * Add an arrowhead to the graph, for the stylesheets to colour and use.
 * @param {string} id
 * @param {number} size
 */
export function addTip(id, size) {
  const plain = find("#tip", SVGElement);
  const tip = /** @type {SVGElement} */ (plain.cloneNode(true));
  tip.id = id;
  for (const side of ["markerWidth", "markerHeight"]) tip.setAttribute(side, String(size));
  plain.after(tip);
}

/** Let the stylesheets end a wide line before its arrowhead's point. @param {Element} group */
export function measureArc(group) {
  const line = find(".line", SVGPathElement, group);
  line.style.setProperty("--length", `${line.getTotalLength()}px`);
}

/**
 * A key to some marks on the graph, in the status bar.
 * @param {string} kind
 */
export function addLegend(kind) {
  const legend = element("span", { class: `graph-key ${kind}`, hidden: true });
  find("#in-view", HTMLElement).after(legend);
  return legend;
}
