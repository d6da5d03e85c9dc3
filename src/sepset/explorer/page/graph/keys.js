/** The keyboard in the graph, which is one stop for Tab. Arrows move within it. */

import { byId } from "../dom.js";
import { act, on, state } from "../store.js";
import { cards, partAt } from "./cards.js";
import { addNode, deleteChosen, toggleState } from "./commands.js";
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
  n: () => addNode(),
};

/** @type {HTMLElement | undefined} */
let stop;

/** @param {HTMLElement | undefined} button */
function makeStop(button) {
  if (stop) stop.tabIndex = -1;
  stop = button;
  if (stop) stop.tabIndex = 0;
}

/**
 * @param {string} name
 * @param {number} row -1 for the heading.
 */
export function focusCard(name, row = -1) {
  const card = cards.get(name);
  if (isFar()) reveal(name);
  const button = card?.rows[row]?.button ?? card?.heading;
  button?.focus({ preventScroll: true });
}

/**
 * @param {KeyboardEvent} event
 * @returns {boolean} Whether the key meant something.
 */
function onCard(event) {
  const part = partAt(event.target);
  if (!part) return false;
  const { name, states } = part.node;
  if (event.key === "Enter" && event.shiftKey && part.state !== null) {
    toggleState(name, part.state, true);
    return true;
  }
  const arrow = ARROWS[event.key];
  if (!arrow) return false;
  const [right, down] = arrow;
  if (event.shiftKey) {
    act("move", () => {
      const { x, y } = state.nodes.get(name) ?? part.node;
      return { name, x: x + STEP * right, y: y + STEP * down };
    });
  } else if (down) {
    focusCard(name, Math.min(Math.max((part.state ?? -1) + down, -1), states.length - 1));
  } else {
    const inReadingOrder = state.network.nodes.toSorted((a, b) => a.y - b.y || a.x - b.x);
    const next = inReadingOrder.at((inReadingOrder.indexOf(part.node) + right) % cards.size);
    focusCard(next?.name ?? name);
  }
  return true;
}

/** @param {KeyboardEvent} event */
async function deleteFocused(event) {
  await deleteChosen(partAt(event.target)?.node.name ?? state.selected);
  if (document.activeElement === document.body) stop?.focus({ preventScroll: true });
}

export function startKeys() {
  on(["network"], () => {
    if (!stop?.isConnected) makeStop(cards.values().next().value?.heading);
  });
  byId("cards").addEventListener("focusin", ({ target }) => {
    if (!(target instanceof HTMLElement)) return;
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
    else if (isInGraph && ["Delete", "Backspace"].includes(event.key)) deleteFocused(event);
    else if (!onCard(event)) return;
    event.preventDefault();
  });
}
