/** Two panels about one target: what to observe next, and which parameters matter most. */

import { element } from "../dom.js";
import { Inquiry } from "../inquiry.js";
import { recall, remember } from "../memory.js";
import { rounded } from "../numbers.js";
import { announce, labelOf, nodeWithId, shownState, state } from "../store.js";
import { condition, isNetwork } from "../trust/parts.js";
import { tornado } from "../trust/tornado.js";
import { answerOf, chooser, hint, nodeChooser, nodeLink, ranked } from "./parts.js";
import { Switcher } from "./switcher.js";

/** @import { Panel } from "./parts.js" */
/** @typedef {{name: string, bits: number | null}} Candidate Null bits are infinite. */
/** @typedef {{name: string, state: string, parents: [string, string][], value: number, derivative: number}} Entry */

const CHANGES = [0.01, 0.05, 0.1, 0.2];

const target = recall("target", {
  node: /** @type {number | null} */ (null),
  stateId: 0,
  change: 0.05,
});

/** The target's state, which is its first unless another was chosen. */
const targetPlace = () =>
  Math.max(0, nodeWithId(target.node)?.stateIds.indexOf(target.stateId) ?? 0);

/** @type {Inquiry<Candidate[]>} */
const candidates = new Inquiry("information", () => {
  const node = nodeWithId(target.node);
  return node ? { target: node.name } : null;
});

function belief() {
  const node = nodeWithId(target.node);
  return node ? { target: node.name, state: node.states[targetPlace()] } : null;
}

/** @type {Inquiry<Entry[]>} */
const entries = new Inquiry("sensitivity", belief);

/** @type {Inquiry<import("../trust/tornado.js").Swing[]>} */
const swings = new Inquiry("tornado", () => belief() && { ...belief(), change: target.change });

/** The target's name, in a list that is empty if there is none. */
export const targetNames = () =>
  state.network.nodes.filter(({ id }) => id === target.node).map(({ name }) => name);

/** @param {Partial<typeof target>} change */
function choose(change) {
  remember("target", Object.assign(target, change));
  announce("panels");
}

/** A node in the graph becomes the target only while there is none. @param {number | null} node */
export function pickTarget(node) {
  if (!nodeWithId(target.node)) choose({ node });
}

export const targetChooser = () => nodeChooser("Target", target.node, (node) => choose({ node }));

function offerOfSelected() {
  const node = nodeWithId(state.selected);
  if (!node || node.id === target.node) return null;
  const onclick = () => choose({ node: node.id });
  return element("button", { class: "link", onclick }, `Make ${labelOf(node.name)} the target`);
}

/** @param {Candidate[]} found */
function listCandidates(found) {
  const most = Math.max(...found.map(({ bits }) => bits ?? 0));
  if (!found.length) return [hint("No further observation can tell anything about it.")];
  const items = found.map(({ name, bits }) =>
    ranked(
      nodeLink(name),
      `${bits === null ? "∞" : rounded(bits, 3)} bits`,
      bits === null ? 1 : bits / most,
    ),
  );
  return [element("ol", { class: "ranked" }, ...items)];
}

/** @param {Entry[]} found */
function listEntries(found) {
  const steepest = found[0]?.derivative;
  if (!steepest) return [hint("No parameter can change it.")];
  const items = found.map(({ name, state: own, parents, value, derivative }) => {
    const given = parents.length ? `given ${condition(parents)}; ` : "";
    return ranked(
      element("span", {}, nodeLink(name), ` = ${shownState(name, own)}`),
      `${derivative > 0 ? "+" : "−"}${rounded(Math.abs(derivative), 3)}`,
      Math.abs(derivative / steepest),
      hint(`${given}now ${rounded(value)}`),
    );
  });
  return [element("ol", { class: "ranked" }, ...items)];
}

/** @type {Panel} */
export const informationPanel = {
  inquiry: candidates,
  applies: isNetwork,
  open: () => pickTarget(state.selected),
  pick: pickTarget,
  draw: () => [
    targetChooser(),
    hint("What each observation is expected to tell about the target."),
    element("div", { class: "offer" }, offerOfSelected()),
    answerOf(candidates, listCandidates),
  ],
};

function beliefChoosers() {
  const { stateIds = [], shown = [] } = nodeWithId(target.node) ?? {};
  const stateChooser = chooser(
    "State",
    stateIds.map((id, place) => [String(id), shown[place] ?? ""]),
    String(target.stateId),
    (id) => choose({ stateId: Number(id) }),
  );
  return element("div", { class: "line" }, targetChooser(), stateChooser);
}

/** @type {Panel} */
const slopesView = {
  inquiry: entries,
  open: () => pickTarget(state.selected),
  pick: pickTarget,
  draw: () => [
    beliefChoosers(),
    hint("How fast this belief moves with each entry of the tables, steepest first."),
    element("div", { class: "offer" }, offerOfSelected()),
    answerOf(entries, listEntries),
  ],
};

/** @type {Panel} */
const tornadoView = {
  ...slopesView,
  inquiry: swings,
  draw: () => [
    beliefChoosers(),
    chooser(
      "If one entry were off by",
      CHANGES.map((change) => [String(change), `± ${change}`]),
      String(target.change),
      (change) => choose({ change: Number(change) }),
    ),
    element("div", { class: "offer" }, offerOfSelected()),
    answerOf(swings, tornado),
  ],
};

export const sensitivityPanel = new Switcher(
  "sensitivity",
  { Slopes: slopesView, Tornado: tornadoView },
  () => state.network.kind === "discrete",
);
