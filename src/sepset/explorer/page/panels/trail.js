/** Whether one node can tell about another: the active trail, or what blocks them. */

import { element } from "../dom.js";
import { recall, remember } from "../memory.js";
import { announce, labelOf, state } from "../store.js";
import { hint, Inquiry, nodeChooser } from "./parts.js";

/** @import { Trail } from "../types.js" */

const ends = recall("ends", { a: "", b: "" });

/** @type {Inquiry<Trail>} */
const inquiry = new Inquiry("trail", highlight);

function highlight() {
  state.trail = inquiry.answer instanceof Error ? null : inquiry.answer;
  announce("marks");
}

/** @param {Partial<typeof ends>} change */
function ask(change = {}) {
  Object.assign(ends, change);
  if (!state.nodes.has(ends.a)) ends.a = "";
  if (!state.nodes.has(ends.b) || ends.b === ends.a) ends.b = "";
  remember("ends", ends);
  inquiry.ask(ends.a && ends.b ? { ...ends } : null);
  highlight();
}

/** @param {string[]} names */
function spelled(names) {
  const steps = names.map((name, step) => {
    const isForward = state.nodes.get(name)?.parents.includes(names[step - 1] ?? "");
    return (step ? (isForward ? " → " : " ← ") : "") + labelOf(name);
  });
  return steps.join("");
}

/** @param {Trail} found */
function verdict({ separated, trail, reasons, cut, setAside }) {
  const list = (/** @type {string[]} */ names) => names.map(labelOf).join(", ");
  const lead = separated
    ? "The shortest, dashed in the graph, is blocked:"
    : "This trail is active:";
  return [
    element(
      "h3",
      {},
      separated ? "Independent, given the evidence" : "They can depend on each other",
    ),
    separated &&
      element("p", {}, trail.length ? "Every trail is blocked." : "No trail joins them."),
    cut.length > 0 && element("p", {}, `Observing ${list(cut)} keeps them apart.`),
    trail.length > 0 && element("p", {}, `${lead} `, element("strong", {}, spelled(trail))),
    element("ul", { class: "reasons" }, ...reasons.map(([, reason]) => element("li", {}, reason))),
    setAside.length > 0 && hint(`For this question, ${list(setAside)} counts as not observed.`),
  ];
}

/** @type {import("./parts.js").Panel} */
export const trailPanel = {
  ask: () => ask(),
  isBusy: () => inquiry.isBusy,
  pick: (name) => ask(ends.a && !ends.b ? { b: name } : { a: name, b: "" }),
  leave() {
    inquiry.ask(null);
    highlight();
  },
  draw: () => [
    element(
      "div",
      { class: "line" },
      nodeChooser("From", ends.a, (a) => ask({ a })),
      nodeChooser("To", ends.b, (b) => ask({ b })),
    ),
    hint("Choose two nodes here, or click their names in the graph."),
    inquiry.draw(verdict),
  ],
};
