/** The two nodes that the Trail panel is about, in each of its views. */

import { element } from "../dom.js";
import { recall, remember } from "../memory.js";
import { announce, labelOf, nodeWithId, state } from "../store.js";
import { hint, nodeChooser } from "./parts.js";

const ends = recall("ends", /** @type {Record<"a" | "b", number | null>} */ ({ a: null, b: null }));

/** @param {Partial<typeof ends>} change */
function choose(change) {
  remember("ends", Object.assign(ends, change));
  announce("panels");
}

/** Their names, once they are two different nodes. */
export function namesOfEnds() {
  const [a, b] = [nodeWithId(ends.a), nodeWithId(ends.b)];
  return a && b && a !== b ? { a: a.name, b: b.name } : null;
}

/** A node in the graph becomes an end only while one is missing. @param {number} id */
export function pickEnd(id) {
  if (id === ends.a || id === ends.b) return;
  if (!nodeWithId(ends.a)) choose({ a: id });
  else if (!nodeWithId(ends.b)) choose({ b: id });
}

/**
 * @param {string} first
 * @param {string} second
 */
export const endChoosers = (first, second) => [
  element(
    "div",
    { class: "line ends-level" },
    nodeChooser(first, ends.a, (a) => choose({ a })),
    nodeChooser(second, ends.b, (b) => choose({ b })),
    element("button", { onclick: () => choose({ a: null, b: null }) }, "Clear"),
  ),
  !namesOfEnds() && hint("Choose two different nodes here, or click their names in the graph."),
];

/** A trail, with the direction of each arc. @param {string[]} names */
export function spelled(names) {
  const steps = names.map((name, step) => {
    const isForward = state.nodes.get(name)?.parents.includes(names[step - 1] ?? "");
    return (step ? (isForward ? " → " : " ← ") : "") + labelOf(name);
  });
  return steps.join("");
}
