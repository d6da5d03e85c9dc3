/** Changes to the graph that both the pointer and the keys can ask for. */

import { element, find } from "../dom.js";
import { notify } from "../notices.js";
import { showPanel } from "../panels/tabs.js";
import { act, labelOf, select, state } from "../store.js";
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
  const early = element("input", { class: "unseen", "aria-label": "Name" }); // for quick typists
  document.body.append(early);
  early.focus({ preventScroll: true });
  const isAdded = await act("add_node", { x, y });
  early.remove();
  if (!isAdded) return;
  showPanel("Node");
  select(state.network.nodes.at(-1)?.name ?? null);
  const name = find("#node-name", HTMLInputElement);
  name.focus();
  name.select();
  if (early.value) document.execCommand("insertText", false, early.value); // which counts as typed
}

/** @param {string | null} name */
export async function deleteChosen(name) {
  const arc = state.selectedArc;
  const subject = arc
    ? `the arc ${labelOf(arc.parent)} → ${labelOf(arc.child)}`
    : labelOf(name ?? "");
  const isDone = arc
    ? await act("delete_arc", { parent: arc.parent, child: arc.child })
    : name !== null && (await act("delete_node", { name }));
  if (isDone) notify(`Deleted ${subject}. Undo brings it back.`);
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
