/** The step that this tab's cards show, and the findings and beliefs there. */

import { renewBeliefs } from "../beliefs.js";
import { recall, remember } from "../memory.js";
import { announce, state } from "../store.js";
import { band } from "./charts.js";

/** @import { Beliefs, Finding, Timeline } from "../types.js" */

const chosen = recall("step", { lineage: 0, step: 0 });

/** @returns {Timeline} */
export const timeline = () => state.view?.timeline ?? { steps: 1, filtering: false, labels: [] };

export const step = () =>
  chosen.lineage === state.network.lineage ? Math.min(chosen.step, timeline().steps - 1) : 0;

/** @param {number} to */
export function goTo(to) {
  if (to === step() || to < 0 || to >= timeline().steps) return;
  remember("step", Object.assign(chosen, { lineage: state.network.lineage, step: to }));
  renewBeliefs();
  announce("marks");
}

/**
 * @param {string} name
 * @returns {Finding | undefined}
 */
export function findingAtStep(name) {
  const finding = state.findings.get(name);
  if (!finding?.series) return finding;
  const cell = finding.series[step()] ?? null;
  const own = state.nodes.get(name)?.role === "number" ? { value: cell } : { state: cell };
  return cell === null ? undefined : { ...finding, ...own };
}

/**
 * A number's density is not known here, so its card has its course over time.
 * @param {Beliefs} answer
 * @returns {Beliefs}
 */
export function beliefsAtStep(answer) {
  /** @type {Required<Pick<Beliefs, "marginals" | "details">>} */
  const found = { marginals: [], details: [] };
  for (const [name, rows] of answer.series ?? []) {
    const now = rows[step()];
    if (!now) continue;
    if (state.nodes.get(name)?.role === "number") {
      const [from, to] = [step() / rows.length, (step() + 1) / rows.length];
      const plot = { outline: band(rows).slit, from, to };
      found.details.push([name, { mean: now[0], sd: now[1], plot }]);
    } else found.marginals.push([name, now]);
  }
  return { ...answer, ...found };
}
