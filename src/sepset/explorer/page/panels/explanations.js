/** The most probable explanations of the evidence. */

import { element } from "../dom.js";
import { Inquiry } from "../inquiry.js";
import { isKind } from "../kinds.js";
import { finePercent } from "../numbers.js";
import { labelOf, shownState, state } from "../store.js";
import { answerOf, hint, ranked } from "./parts.js";

/** @typedef {{posterior: number, states: [string, string][], unusual: string[]}} Explanation */

/** @type {Inquiry<Explanation[]>} */
const inquiry = new Inquiry("explanations", () => (state.nodes.size ? {} : null));

/**
 * @param {[string, string][]} states
 * @param {string[]} unusual
 */
function assignment(states, unusual) {
  const pairs = states.flatMap(([name, label]) => [
    element("dt", {}, labelOf(name)),
    element("dd", { class: unusual.includes(name) && "unusual" }, shownState(name, label)),
  ]);
  return element("dl", { class: "assignment" }, ...pairs);
}

/** What is out of the ordinary comes first, and the rest is folded away. @param {Explanation} best */
function inFull({ states, unusual }) {
  const usual = states.filter(([name]) => !unusual.includes(name));
  const summary = `${usual.length} in ${usual.length === 1 ? "its" : "their"} usual state`;
  return [
    assignment(
      states.filter(([name]) => unusual.includes(name)),
      unusual,
    ),
    usual.length > 0 &&
      element("details", {}, element("summary", {}, summary), assignment(usual, [])),
  ];
}

/** @param {Explanation[]} explanations */
function list([best, ...others]) {
  if (!best?.states.length)
    return [hint("Every node is observed or set, so nothing is left to explain.")];
  const bestStates = new Map(best.states);
  const items = others.map(({ posterior, states, unusual }, rank) =>
    ranked(
      `${rank + 2}. The same, except`,
      finePercent(posterior),
      posterior / best.posterior || 0,
      assignment(
        states.filter(([name, label]) => bestStates.get(name) !== label),
        unusual,
      ),
    ),
  );
  const first = ranked("1. The most probable", finePercent(best.posterior), 1, ...inFull(best));
  return [element("ol", { class: "ranked" }, first, ...items)];
}

/** @type {import("./parts.js").Panel} */
export const explanationsPanel = {
  inquiry,
  applies: () => isKind("discrete"),
  draw: () => [
    hint("The most probable states of all the other nodes, taken together. Unusual ones are bold."),
    answerOf(inquiry, list),
  ],
};
