/**
 * What this tab knows: a copy of the server's work, which only sync.js replaces, and the tab's own
 * mode and selection. Everything else listens, and draws.
 *
 * Names and places change with edits. So whatever is kept for later holds the ids of nodes and states.
 */

import { recall, remember } from "./memory.js";

/** @import { Finding, Network, Trail, Variable, View } from "./types.js" */

/**
 * "view": any change in the work, or in the connection. "network": one in the graph. "replaced": it
 * is another graph altogether. "job": learning has moved on. "beliefs": it is time to draw them.
 * "marks": what is selected or highlighted. "panels": something else that the panels show.
 * @typedef {"view" | "network" | "replaced" | "job" | "beliefs" | "marks" | "mode" | "panels"} Topic
 * @typedef {"ask" | "build"} Mode In "ask", no gesture changes the network.
 */

export const state = {
  view: /** @type {View | null} */ (null),
  network: /** @type {Network} */ ({
    name: "",
    kind: "discrete",
    lineage: 0,
    revision: 0,
    nodes: [],
    arcs: [],
  }),
  nodes: /** @type {Map<string, Variable>} */ (new Map()),
  findings: /** @type {Map<string, Finding>} */ (new Map()),
  isConnected: true,

  mode: recall("mode", /** @type {Mode} */ ("ask")),
  selected: recall("selected", /** @type {number | null} */ (null)),
  selectedArc: /** @type {{parent: number, child: number, lag: number} | null} */ (null),
  trail: /** @type {Trail | null} */ (null),
};

const topics = new EventTarget();

/**
 * @param {Topic[]} names
 * @param {() => void} listener
 */
export function on(names, listener) {
  for (const name of names) topics.addEventListener(name, listener);
}

/** @param {Topic} name */
export const announce = (name) => topics.dispatchEvent(new Event(name));

export const isBuilding = () => state.mode === "build";

/** @param {Mode} mode */
export function setMode(mode) {
  if (mode === state.mode) return;
  state.mode = mode;
  remember("mode", mode);
  announce("mode");
}

/**
 * @param {number | null} node
 * @param {typeof state.selectedArc} arc
 */
export function select(node, arc = null) {
  Object.assign(state, { selected: node, selectedArc: arc });
  remember("selected", node);
  announce("marks");
}

/** @param {number | null | undefined} id */
export const nodeWithId = (id) => state.network.nodes.find((node) => node.id === id);

/** A node's name as it is now, for a call to the server. @param {number} id */
export function nameOf(id) {
  const node = nodeWithId(id);
  if (!node) throw new Error("That was not done, since the node is gone.");
  return node.name;
}

/**
 * A node's name and a state's place as they are now, for a call to the server.
 * @param {number} node
 * @param {number | undefined} stateId
 */
export function placeOf(node, stateId) {
  const [name, place] = [nameOf(node), nodeWithId(node)?.stateIds.indexOf(stateId ?? 0)];
  if (place === -1) throw new Error("That was not done, since the state is gone.");
  return { name, state: place };
}

/** @param {string} name */
export const labelOf = (name) => state.nodes.get(name)?.title || name;

/**
 * A state as people see it, which for a bin is shorter than its stored label.
 * @param {string} name
 * @param {string} label
 */
export function shownState(name, label) {
  const node = state.nodes.get(name);
  return node?.shown[node.states.indexOf(label)] ?? label;
}

/** What follows the name of a parent that lies in the past. @param {number} lag */
export const lagNote = (lag) => (lag ? ` (t−${lag})` : "");
