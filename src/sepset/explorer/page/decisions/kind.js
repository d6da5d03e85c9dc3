/** Influence diagrams. */

import { element } from "../dom.js";
import { addFace } from "../graph/cards.js";
import { addKind, isKind } from "../kinds.js";
import { recall, remember } from "../memory.js";
import { amount } from "../numbers.js";
import { hint } from "../panels/parts.js";
import { addPanel, showPanel } from "../panels/tabs.js";
import { on, state } from "../store.js";
import { act } from "../sync.js";
import { decisionFace, utilityFace } from "./faces.js";
import { strategyPanel } from "./panel.js";

/** @import { Beliefs, Variable } from "../types.js" */

/** @param {Beliefs} answer */
function headline({ expectedUtility }) {
  if (expectedUtility === undefined) return null; // the answer is from before the first decision
  const figure = element("strong", { id: "expected-utility" }, amount(expectedUtility));
  return element("p", { class: "figure" }, "Expected utility = ", figure);
}

/** @param {Variable} node */
function settings({ role }) {
  if (role !== "decision") return [];
  const isPerfect = state.network.recall === "perfect";
  const onchange = () => act("set_recall", { recall: isPerfect ? "limited" : "perfect" });
  const box = element("input", { type: "checkbox", checked: isPerfect, onchange });
  return [
    hint("A decision that is a parent is taken first."),
    element("label", {}, box, " Decisions remember all that earlier ones knew"),
  ];
}

/** A diagram that is new to this tab opens with its strategy. */
function introduce() {
  if (!isKind("diagram") || recall("diagram", 0) === state.network.lineage) return;
  remember("diagram", state.network.lineage);
  showPanel("Strategy");
}

export function startDecisions() {
  addKind("diagram", { headline, settings });
  addFace("decision", decisionFace);
  addFace("utility", utilityFace);
  addPanel("Strategy", strategyPanel);
  on(["network"], introduce);
}
