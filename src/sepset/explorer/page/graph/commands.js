/** Changes that the pointer, the keys and the panels can all ask for. */

import { element, find } from "../dom.js";
import { kind as modelKind } from "../kinds.js";
import { notify } from "../notices.js";
import { labelOf, lagNote, nameOf, placeOf, select, state } from "../store.js";
import { act } from "../sync.js";
import { middle } from "./viewport.js";

/** @import { Point, Role } from "../types.js" */

const CLEARANCE = { x: 200, y: 120 };

/**
 * @param {number} node
 * @param {number} stateId
 * @param {boolean} isForced
 */
export function toggleState(node, stateId, isForced) {
  const [[action, more], kind] = [modelKind().observing("toggle"), clickKind(isForced)];
  act(action, () => ({ ...placeOf(node, stateId), kind, ...more }));
}

/** Whether a finding is to be "observed", or set with "do". @param {boolean} isForced */
export const clickKind = (isForced) =>
  isForced ? "do" : find("#click-kind", HTMLSelectElement).value;

/**
 * Add a node, and offer its name for typing over.
 * @param {Point} point
 * @param {Role} role
 */
export async function addNode([x, y] = freePoint(), role = "chance") {
  const early = element("input", { class: "unseen", "aria-label": "Name" }); // for quick typists
  document.body.append(early);
  early.focus({ preventScroll: true });
  const isAdded = await act("add_node", { x, y, role });
  early.remove();
  if (!isAdded) return;
  select(state.network.nodes.at(-1)?.id ?? null);
  const name = document.querySelector("#node-name");
  if (!(name instanceof HTMLInputElement)) return; // the mode has changed meanwhile
  name.focus();
  name.select();
  if (early.value) document.execCommand("insertText", false, early.value); // which counts as typed
}

/** @param {number} id */
export async function deleteNode(id) {
  const label = labelOf(nameOf(id));
  if (await act("delete_node", () => ({ name: nameOf(id) })))
    notify(`Deleted ${label}. Undo brings it back.`);
}

/** @param {{parent: number, child: number, lag: number}} arc */
export async function deleteArc({ parent, child, lag }) {
  const label = `${labelOf(nameOf(parent))}${lagNote(lag)} → ${labelOf(nameOf(child))}`;
  if (await act("delete_arc", () => ({ parent: nameOf(parent), child: nameOf(child), lag })))
    notify(`Deleted the arc ${label}. Undo brings it back.`);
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
