/** What the views about trust share. */

import { element } from "../dom.js";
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

/** The parents' states in a row of a table. @param {[string, string][]} parents */
export const condition = (parents) =>
  parents.map(([parent, label]) => `${labelOf(parent)} = ${shownState(parent, label)}`).join(", ");
