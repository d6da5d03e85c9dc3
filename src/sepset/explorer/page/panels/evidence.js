/** The findings, their probability, and why there is none. */

import { beliefs, freshness, isRestAwaited, retryBeliefs, trouble } from "../beliefs.js";
import { byId, element, redraw } from "../dom.js";
import { kind } from "../kinds.js";
import { exact, exponential, rounded } from "../numbers.js";
import { isBuilding, labelOf, nameOf, on, state } from "../store.js";
import { act } from "../sync.js";
import { hint, problem, removeButton } from "./parts.js";

/** @import { Finding } from "../types.js" */

/**
 * @param {string} name
 * @param {Finding} finding
 */
function chip(name, { kind, state: place, weights, value, series }) {
  const { id = 0, shown = [] } = state.nodes.get(name) ?? {};
  const setting = `${labelOf(name)} = ${value === null ? shown[place ?? 0] : exact(value)}`;
  const soft = `${labelOf(name)} ∝ ${weights?.map((weight) => rounded(weight)).join(" : ")}`;
  const [cell, ...later] = series?.filter((each) => each !== null) ?? [];
  const steps = later.length
    ? `${labelOf(name)} at ${later.length + 1} steps`
    : `${labelOf(name)} = ${shown[cell ?? 0] ?? exact(cell ?? 0)} at step ${(series?.length ?? 0) - 1}`;
  const isConflict = trouble()?.conflict.includes(name);
  return element(
    "li",
    { class: isConflict && "conflict" },
    `${isConflict ? "⚠ " : ""}${{ observed: setting, do: `do(${setting})`, soft, series: steps }[kind]}`,
    removeButton(`Retract ${labelOf(name)}`, () => act("retract", () => ({ name: nameOf(id) }))),
  );
}

function verdict() {
  const found = trouble();
  if (found) {
    const bars = beliefs.answer ? " The bars are the last that could be computed." : "";
    return found.conflict.length
      ? element("p", { class: "problem" }, found.problem + bars)
      : problem(found.problem + bars, retryBeliefs);
  }
  const { answer } = beliefs;
  if (!answer && state.nodes.size && state.isConnected)
    return hint("Working… A first large network takes a minute.");
  const headline = answer && kind().headline?.(answer);
  if (headline) return headline;
  if (!state.findings.size)
    return hint(isBuilding() ? "Switch to Ask to observe." : kind().invitation);
  if (!answer || answer.logEvidence === null) return element("span");
  const findings = [...state.findings];
  const isForced = findings.some(([, each]) => each.kind === "do");
  const hasNumber = findings.some(
    ([name, each]) => each.kind !== "do" && state.nodes.get(name)?.role === "number",
  );
  return element(
    "p",
    { class: "figure" },
    `${hasNumber ? "Density" : "P"}(evidence${isForced ? " | do" : ""}) = `,
    element("strong", { id: "probability" }, exponential(answer.logEvidence)),
  );
}

function draw() {
  const chips = [...state.findings].map(([name, finding]) => chip(name, finding));
  const retractAll = element("button", { onclick: () => act("retract") }, "Retract all");
  byId("evidence").ariaBusy = String(freshness() === "waiting");
  byId("evidence").dataset.freshness = freshness();
  byId("evidence").classList.toggle("awaited", isRestAwaited());
  redraw(byId("evidence"), [
    element("div", { class: "line verdict" }, verdict(), chips.length > 0 && retractAll),
    element("ul", { class: "chips" }, ...chips),
    ...((!trouble() && beliefs.answer?.remarks) || []).map(hint),
  ]);
}

export const startEvidence = () => on(["beliefs", "marks", "mode"], draw);
