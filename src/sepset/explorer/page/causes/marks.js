/** The causal question in the graph: each node's part in words, and the two kinds of path. */

import { element } from "../dom.js";
import { drawn } from "../graph/arcs.js";
import { cards } from "../graph/cards.js";
import { addTip, measureArc } from "../graph/overlays.js";
import { namesOfEnds } from "../panels/ends.js";
import { on, state } from "../store.js";
import { inquiry, roleOf } from "./question.js";

/** @import { Causes } from "./question.js" */

/** The answer that the arcs show. @type {Causes | null} */
let painted = null;

/** @param {{a: string, b: string} | null} ends Null to take the marks away. */
function markCards(ends) {
  for (const { id, name } of state.network.nodes) {
    const part = ends && (name === ends.a ? "treatment" : name === ends.b ? "outcome" : roleOf(id));
    const { box, heading } = cards.get(name) ?? {};
    if (!box || box.dataset.part === (part ?? undefined)) continue;
    box.querySelector(".part")?.remove();
    delete box.dataset.part;
    if (!part) continue;
    box.dataset.part = part;
    heading?.append(element("span", { class: "part" }, part));
  }
}

/** @param {Causes | null} found */
function markArcs(found) {
  if (found === painted) return;
  painted = found;
  const [causal, biasing] = [found?.causalArcs, found?.biasingArcs].map(
    (arcs) => new Set(arcs?.map((arc) => JSON.stringify(arc))),
  );
  for (const [group, { parent, child }] of drawn) {
    const key = JSON.stringify([parent, child]);
    if (causal?.has(key)) measureArc(group);
    group.classList.toggle("causal", Boolean(causal?.has(key)));
    group.classList.toggle("biasing", Boolean(biasing?.has(key)));
  }
}

/** @param {() => boolean} isInSight Whether the panel shows the causal question. */
export function startMarks(isInSight) {
  addTip("causal-tip", 17);
  addTip("biasing-tip", 15);
  on(["network"], () => {
    painted = null; // the arcs are new
  });
  on(["view", "marks", "mode", "panels"], () => {
    const ends = isInSight() ? namesOfEnds() : null;
    const { answer, isCurrent } = inquiry;
    document.body.classList.toggle("causes", ends !== null);
    markCards(ends);
    markArcs(ends && isCurrent && !(answer instanceof Error) ? answer : null);
  });
}
