/**
 * What differs between the kinds of model. Each kind's folder adds its own, with the faces of its
 * cards (graph/cards.js) and its panels (panels/tabs.js).
 */

import { state } from "./store.js";

/** @import { Child } from "./dom.js" */
/** @import { Beliefs, Finding, ModelKind, Variable } from "./types.js" */

/**
 * @typedef {object} Kind
 * @property {string} invitation What to do, while there is no finding.
 * @property {(answer: Beliefs) => Beliefs} beliefsOnCards
 * @property {(name: string) => Finding | undefined} findingOnCard
 * @property {(action: "toggle" | "enter_number") => [string, object]} observing The action that
 *   does this, with any further arguments.
 * @property {(answer: Beliefs) => Child} [headline] It takes the place of P(evidence).
 * @property {(node: Variable) => Child[]} settings Further controls in a node's editor.
 * @property {number[]} lags Those that a new arc may have.
 * @property {(file: File) => unknown} [takeTable] What a dropped table is for, if not learning.
 */

/** @type {Kind} */
const DISCRETE = {
  invitation: "Click a state to observe it, and again to retract.",
  beliefsOnCards: (answer) => answer,
  findingOnCard: (name) => state.findings.get(name),
  observing: (action) => [action, {}],
  settings: () => [],
  lags: [0],
};

/** @type {Map<ModelKind, Kind>} */
const kinds = new Map();

/**
 * @param {ModelKind} name
 * @param {Partial<Kind>} own
 */
export const addKind = (name, own) => kinds.set(name, { ...DISCRETE, ...own });

/** That of the model that is open. */
export const kind = () => kinds.get(state.network.kind) ?? DISCRETE;

/** @param {...ModelKind} names */
export const isKind = (...names) => names.includes(state.network.kind);
