/** The causal question: the two ends, the nodes that are adjusted for, and those not measured. */

import { Inquiry } from "../inquiry.js";
import { recall, remember } from "../memory.js";
import { namesOfEnds } from "../panels/ends.js";
import { announce, state } from "../store.js";

/**
 * @typedef {"adjusted" | "unmeasured"} Role
 * @typedef {object} Causes
 * @property {[string, string][]} causalArcs
 * @property {[string, string][]} biasingArcs Those on paths that the adjustment leaves open.
 * @property {string[][]} paths A few of those.
 * @property {boolean} hasMorePaths
 * @property {string[]} adjusted
 * @property {boolean} isValid
 * @property {string[]} forbidden
 * @property {string[][]} sets
 * @property {boolean} hasMoreSets
 * @property {string | null} method
 * @property {string | null} formula
 * @property {string | null} obstacle Why there is no formula.
 */

/** By node id. */
const roles = recall("roles", /** @type {Record<number, Role>} */ ({}));

/** The nodes other than the treatment and the outcome. */
export function otherNodes() {
  const ends = namesOfEnds();
  return state.network.nodes.filter(({ name }) => name !== ends?.a && name !== ends?.b);
}

/** @param {number} id */
export const roleOf = (id) => roles[id];

/** @param {Role} role */
export const namesWith = (role) =>
  otherNodes()
    .filter(({ id }) => roles[id] === role)
    .map(({ name }) => name);

function keep() {
  remember("roles", roles);
  announce("panels");
}

/**
 * A node has one role at most, since what is not measured cannot be adjusted for.
 * @param {number} id
 * @param {Role} role
 */
export function toggleRole(id, role) {
  if (roles[id] === role) delete roles[id];
  else roles[id] = role;
  keep();
}

/** @param {string[]} names */
export function adjustForOnly(names) {
  for (const { id, name } of state.network.nodes) {
    if (names.includes(name)) roles[id] = "adjusted";
    else if (roles[id] === "adjusted") delete roles[id];
  }
  keep();
}

/** @type {Inquiry<Causes>} */
export const inquiry = new Inquiry(
  "causes",
  () => {
    const ends = namesOfEnds();
    const [hidden, adjusted] = [namesWith("unmeasured"), namesWith("adjusted")];
    return ends && { treatment: ends.a, outcome: ends.b, hidden, adjusted };
  },
  { subject: () => state.network.revision },
);
