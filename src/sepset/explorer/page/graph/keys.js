/** The keyboard in the graph, which is one stop for Tab. Arrows move within it. */

import { byId } from "../dom.js";
import { isBuilding, nodeWithId, on, state } from "../store.js";
import { act } from "../sync.js";
import { cards, partAt } from "./cards.js";
import { addNode, deleteArc, deleteNode, toggleState } from "./commands.js";
import { fit, isFar, keepInSight, reveal, zoom } from "./viewport.js";

const STEP = 20;
/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** @type {Record<string, () => unknown>} */
const LETTERS = {
  "+": () => zoom(1.3),
  "=": () => zoom(1.3),
  "-": () => zoom(1 / 1.3),
  0: fit,
  n: () => isBuilding() && addNode(),
  c: () => isBuilding() && addNode(undefined, "number"),
  d: () => isBuilding() && addNode(undefined, "decision"),
  u: () => isBuilding() && addNode(undefined, "utility"),
};

/** @type {HTMLElement | undefined} */
let stop;

/** @param {HTMLElement | undefined} button */
function makeStop(button) {
  if (stop) stop.tabIndex = -1;
  stop = button;
  if (stop) stop.tabIndex = 0;
}

/** @param {string} name */
const buttonsOf = (name) =>
  cards.get(name)?.parts.filter((part) => part.tagName === "BUTTON") ?? [];

/**
 * @param {string} name
 * @param {number} row -1 for the heading.
 */
export function focusCard(name, row = -1) {
  const card = cards.get(name);
  if (isFar()) reveal(name);
  const button = buttonsOf(name)[row] ?? card?.heading;
  button?.focus({ preventScroll: true });
}

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether the key meant something.
 */
function onCard(event) {
  const part = partAt(event.target);
  if (!part) return false;
  const { id, name } = part.node;
  if (event.key === "Enter" && event.shiftKey && part.stateId && !isBuilding()) {
    toggleState(id, part.stateId, true);
    return true;
  }
  const arrow = ARROWS[event.key];
  if (!arrow) return false;
  const [right, down] = arrow;
  if (event.shiftKey && isBuilding()) {
    act("move", () => {
      const { name, x, y } = nodeWithId(id) ?? part.node;
      return { name, x: x + STEP * right, y: y + STEP * down };
    });
  } else if (down) {
    const buttons = buttonsOf(name);
    const row = buttons.indexOf(/** @type {HTMLElement} */ (event.target)) + down;
    focusCard(name, Math.min(Math.max(row, -1), buttons.length - 1));
  } else {
    const inReadingOrder = state.network.nodes.toSorted((a, b) => a.y - b.y || a.x - b.x);
    const next = inReadingOrder.at((inReadingOrder.indexOf(part.node) + right) % cards.size);
    focusCard(next?.name ?? name);
  }
  return true;
}

async function deleteSelected() {
  const [node, arc] = [nodeWithId(state.selected), state.selectedArc];
  if (node) await deleteNode(node.id);
  else if (arc && nodeWithId(arc.parent) && nodeWithId(arc.child)) await deleteArc(arc);
  if (document.activeElement === document.body) stop?.focus({ preventScroll: true });
}

export function startKeys() {
  on(["network"], () => {
    if (!stop?.isConnected) makeStop(cards.values().next().value?.heading);
  });
  byId("cards").addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    makeStop(target);
    if (target.matches(":focus-visible")) keepInSight(target);
  });
  document.addEventListener("keydown", (event) => {
    const isInGraph = event.composedPath().includes(byId("canvas"));
    if (!(isInGraph || event.target === document.body)) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    const letter = LETTERS[event.key];
    if (letter) letter();
    else if (event.key === "Delete" && isInGraph && isBuilding()) deleteSelected();
    else if (!onCard(event)) return;
    event.preventDefault();
  });
}
