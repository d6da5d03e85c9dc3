/** Changes to the graph that both the pointer and the keys can ask for. */

import { find } from "../dom.js";
import { showPanel } from "../panels/tabs.js";
import { act, select, state } from "../store.js";
import { middle } from "./viewport.js";

/** @import { Point } from "../types.js" */

const CLEARANCE = { x: 200, y: 120 };

/**
 * @param {string} name
 * @param {number} place
 * @param {boolean} isForced
 */
export function toggleState(name, place, isForced) {
  act("toggle", {
    name,
    state: place,
    kind: isForced ? "do" : find("#mode", HTMLSelectElement).value,
  });
}

/** Add a node, and offer its name for typing over. @param {Point} point */
export async function addNode([x, y] = freePoint()) {
  if (!(await act("add_node", { x, y }))) return;
  showPanel("Node");
  select(state.network.nodes.at(-1)?.name ?? null);
  const name = find("#node-name", HTMLInputElement);
  name.focus();
  name.select();
}

/** @param {string | null} name */
export function deleteChosen(name) {
  const arc = state.selectedArc;
  if (arc) return act("delete_arc", { parent: arc.parent, child: arc.child });
  return name !== null && act("delete_node", { name });
}

/** On a spiral from the middle of the view. @returns {Point} */
function freePoint() {
  const [middleX, middleY] = middle();
  for (let turn = 0; ; turn += 1) {
    const reach = Math.sqrt(turn) / 2;
    const x = middleX + reach * CLEARANCE.x * Math.cos(turn);
    const y = middleY + reach * CLEARANCE.y * Math.sin(turn);
    const isTaken = state.network.nodes.some(
      (node) =>
        Math.abs(node.x - x) < (node.width + CLEARANCE.x) / 2 &&
        Math.abs(node.y - y) < (node.height + CLEARANCE.y) / 2,
    );
    if (!isTaken) return [Math.round(x), Math.round(y)];
  }
}
