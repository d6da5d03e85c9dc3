/** Two nodes: whether one can tell about the other and, in a second view, what it does to it. */

import { startMarks } from "../causes/marks.js";
import { causesView } from "../causes/view.js";
import { element } from "../dom.js";
import { Inquiry } from "../inquiry.js";
import { labelOf, state } from "../store.js";
import { isNetwork } from "../trust/parts.js";
import { endChoosers, namesOfEnds, pickEnd, spelled } from "./ends.js";
import { answerOf, hint } from "./parts.js";
import { Switcher } from "./switcher.js";

/** @import { Trail } from "../types.js" */

/** @type {Inquiry<Trail>} */
const inquiry = new Inquiry("trail", namesOfEnds);

/** @param {Trail} found */
function verdict({ separated, trail, reasons, cut, setAside }) {
  const list = (/** @type {string[]} */ names) => names.map(labelOf).join(", ");
  const isForced = (/** @type {string} */ name) => state.findings.get(name)?.kind === "do";
  const findings = cut.map((name) => (isForced(name) ? `do(${labelOf(name)})` : labelOf(name)));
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
    cut.length > 0 && element("p", {}, `What keeps them apart: ${findings.join(", ")}.`),
    trail.length > 0 && element("p", {}, `${lead} `, element("strong", {}, spelled(trail))),
    element("ul", { class: "reasons" }, ...reasons.map(([, reason]) => element("li", {}, reason))),
    setAside.length > 0 &&
      hint(`For this question, the state of ${list(setAside)} counts as unknown.`),
  ];
}

/** @type {import("./parts.js").Panel} */
const dependenceView = {
  inquiry,
  pick: pickEnd,
  trail: () => (inquiry.isCurrent && !(inquiry.answer instanceof Error) ? inquiry.answer : null),
  draw: () => [...endChoosers("From", "To"), answerOf(inquiry, verdict)],
};

export const trailPanel = new Switcher(
  "trail",
  { Dependence: dependenceView, "Cause and effect": causesView },
  isNetwork,
);

export const startCauses = () => startMarks(() => trailPanel.shows("Cause and effect"));
