/** The beliefs that the cards show, and whether they are for the findings on show. */

import { Inquiry } from "./inquiry.js";
import { kind } from "./kinds.js";
import { notify } from "./notices.js";
import { announce, on, state } from "./store.js";

/** @import { Beliefs, NoBeliefs } from "./types.js" */

const PATIENCE_MILLISECONDS = 120;
let patience = 0;

/** The last that could be computed, and those before them: probabilities by the states' ids. */
export const beliefs = {
  now: /** @type {Map<number, number>} */ (new Map()),
  before: /** @type {Map<number, number>} */ (new Map()),
  /** By the nodes' ids. */
  details: /** @type {Map<number, any>} */ (new Map()),
  detailsBefore: /** @type {Map<number, any>} */ (new Map()),
  sampled: /** @type {Set<number>} */ (new Set()),
  /** The last answer about the network that is open. */
  get answer() {
    return last.lineage === state.network.lineage ? last.answer : null;
  },
};

const last = { lineage: 0, answer: /** @type {Beliefs | null} */ (null) };
// As they were when the answer came, since a name may be another node's by now.
let ids = state.nodes;
let { beliefsOnCards } = kind();
const idOf = (/** @type {string} */ name) => ids.get(name)?.id ?? 0;

/** @type {Inquiry<Beliefs | NoBeliefs>} */
const inquiry = new Inquiry("beliefs", () => ({}), { taken });

/** @type {Inquiry<Partial<Beliefs>>} */
const rest = new Inquiry("rest_of_beliefs", () => (inquiry.isCurrent && partial() ? {} : null), {
  taken: restTaken,
});
/** The last of those, which stays on show until the next comes, while the network is the same. */
let lastRest = { revision: 0, figures: /** @type {Partial<Beliefs>} */ ({}) };

function partial() {
  const { answer } = inquiry;
  return answer && "isPartial" in answer && answer.isPartial ? answer : null;
}

/** @param {Beliefs} answer */
function completed(answer) {
  if (!answer.isPartial || lastRest.revision !== state.network.revision) return answer;
  const details = [...(answer.details ?? []), ...(lastRest.figures.details ?? [])];
  return { ...answer, ...lastRest.figures, details };
}

function restTaken() {
  const [answer, figures] = [partial(), rest.answer];
  if (figures instanceof Error) notify(figures.message, "alert");
  lastRest = {
    revision: state.network.revision,
    figures: (figures instanceof Error ? null : figures) ?? {},
  };
  if (answer) last.answer = completed(answer);
  for (const [name, detail] of lastRest.figures.details ?? [])
    beliefs.details.set(idOf(name), detail);
  show();
}

/** Whether the slower figures on show are still those of earlier findings. */
export const isRestAwaited = () => rest.isBusy;

export const retryBeliefs = () => inquiry.retry();

/** Why the findings on show have no beliefs, if that is known. @returns {NoBeliefs | null} */
export function trouble() {
  const { answer, isCurrent } = inquiry;
  if (!answer || !isCurrent) return null;
  if (answer instanceof Error) return { problem: answer.message, conflict: [] };
  return "problem" in answer ? answer : null;
}

/** "waiting" is for the moment until new beliefs come, and "stale" for when none will. */
export function freshness() {
  if (inquiry.isBusy) return "waiting";
  return inquiry.isCurrent && !trouble() ? "current" : "stale";
}

function taken() {
  const { answer } = inquiry;
  if (answer && "logEvidence" in answer) {
    Object.assign(last, { lineage: state.network.lineage, answer: completed(answer) });
    ids = state.nodes;
    beliefsOnCards = kind().beliefsOnCards;
    return renewBeliefs();
  }
  show();
}

/** Take the cards' figures from the last answer, as when they are to show another step. */
export function renewBeliefs() {
  if (!beliefs.answer) return;
  const { marginals, details = [], sampled = [] } = beliefsOnCards(beliefs.answer);
  Object.assign(beliefs, { before: beliefs.now, now: new Map(), detailsBefore: beliefs.details });
  beliefs.details = new Map(details.map(([name, detail]) => [idOf(name), detail]));
  beliefs.sampled = new Set(sampled.map(idOf));
  for (const [name, row] of marginals) {
    const stateIds = ids.get(name)?.stateIds ?? [];
    for (const [place, id] of stateIds.entries()) beliefs.now.set(id, row[place] ?? 0);
  }
  show();
}

function show() {
  clearTimeout(patience);
  announce("beliefs");
  if (rest.isBusy) requestAnimationFrame(() => setTimeout(() => rest.refresh())); // once painted
}

export function startBeliefs() {
  on(["view"], () => {
    if (!inquiry.isBusy) return show();
    inquiry.refresh();
    // Quick beliefs share a frame with their findings. A frame between would only delay them.
    clearTimeout(patience);
    patience = setTimeout(show, PATIENCE_MILLISECONDS);
  });
}
