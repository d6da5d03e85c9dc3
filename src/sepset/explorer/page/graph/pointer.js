/**
 * Clicking and dragging on the canvas. In Ask mode a click observes, and every drag pans. In Build
 * mode a click selects, and a drag moves a card or draws an arc.
 */

import { byId } from "../dom.js";
import { kind } from "../kinds.js";
import { pick } from "../panels/tabs.js";
import { announce, isBuilding, nameOf, nodeWithId, select } from "../store.js";
import { act } from "../sync.js";
import { arcAt, showNewArc, straighten } from "./arcs.js";
import { cards, partAt, placeCard } from "./cards.js";
import { addNode, toggleState } from "./commands.js";
import { isFar, pan, pointAt, reveal, zoomToRead } from "./viewport.js";

/** @import { Variable } from "../types.js" */
/** @typedef {{move: (event: PointerEvent) => void, drop: (event: PointerEvent) => void}} Drag */

const SLACK = 8; // pixels that a click may wander
const MIDDLE_BUTTON = 1; // which pans, even from a card
let wasDragged = false;
/** A click is for what was pressed, even if the pointer slips off it. @type {EventTarget | null} */
let pressed = null;
/** What the first click of a double click met. It may have zoomed, and so moved everything. */
let firstClick = { wasFar: false, wasOnBackground: false };

/**
 * @param {PointerEvent} start
 * @returns {Drag}
 */
function panning(start) {
  let last = start;
  return {
    move(event) {
      pan(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    },
    drop() {},
  };
}

/**
 * @param {Variable} node
 * @param {PointerEvent} start
 * @returns {Drag}
 */
function moving(node, start) {
  const [gripX, gripY] = pointAt(start);
  const [offsetX, offsetY] = [node.x - gripX, node.y - gripY];
  /** @param {PointerEvent} event */
  const placeAt = (event) => {
    const [x, y] = pointAt(event);
    return { x: Math.round(x + offsetX), y: Math.round(y + offsetY) };
  };
  return {
    move(event) {
      const dragged = { ...(nodeWithId(node.id) ?? node), ...placeAt(event) };
      placeCard(dragged);
      straighten(dragged);
    },
    async drop(event) {
      const place = placeAt(event);
      if (await act("move", () => ({ name: nameOf(node.id), ...place }))) return;
      announce("network"); // which puts the card back
      announce("marks");
    },
  };
}

/**
 * @param {Variable} parent
 * @returns {Drag}
 */
function linking(parent) {
  return {
    move: (event) => showNewArc(parent, pointAt(event)),
    drop(event) {
      showNewArc(parent, null);
      const child = partAt(document.elementFromPoint(event.clientX, event.clientY))?.node;
      const lag = child?.id === parent.id ? 1 : 0; // back to its own card, it comes from its past
      if (child && kind().lags.includes(lag))
        act("add_arc", () => ({ parent: nameOf(parent.id), child: nameOf(child.id), lag }));
    },
  };
}

/** @param {PointerEvent} start */
function press(start) {
  wasDragged = false;
  pressed = start.target;
  if (start.button > MIDDLE_BUTTON || !start.isPrimary) return;
  const part = isBuilding() && start.button !== MIDDLE_BUTTON ? partAt(pressed) : null;
  const drag = !part
    ? panning(start)
    : part.isHandle
      ? linking(part.node)
      : moving(part.node, start);
  const listening = new AbortController();
  const until = { signal: listening.signal };
  /** @param {PointerEvent} event */
  const follow = (event) => {
    wasDragged ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > SLACK;
    if (wasDragged && event.isPrimary) drag.move(event);
  };
  /** @param {PointerEvent} event */
  const release = (event) => {
    listening.abort();
    if (wasDragged) drag.drop(event);
  };
  window.addEventListener("pointermove", follow, until);
  window.addEventListener("pointerup", release, until);
  window.addEventListener("pointercancel", release, until);
}

/** Enter and Space on a button arrive here too. @param {MouseEvent} event */
function click(event) {
  const isByKey = event.detail === 0;
  const target = isByKey ? event.target : pressed;
  const [part, arc] = [partAt(target), arcAt(target)];
  if (event.detail < 2) firstClick = { wasFar: isFar(), wasOnBackground: !part && !arc };
  if ((wasDragged && !isByKey) || (event.detail > 1 && firstClick.wasFar)) return;
  if (!part) select(null, isBuilding() ? arc : null);
  else if (part.stateId && !isFar() && !isBuilding())
    toggleState(part.node.id, part.stateId, event.shiftKey);
  else if (part.isFace && !isFar() && !isBuilding())
    cards.get(part.node.name)?.press?.(event.shiftKey);
  else {
    pick(part.node.id);
    if (isFar() || event.detail > 1) reveal(part.node.name);
  }
}

/** @param {MouseEvent} event */
function doubleClick(event) {
  if (!firstClick.wasOnBackground) return;
  if (isBuilding() && !firstClick.wasFar) addNode(pointAt(event));
  else zoomToRead(pointAt(event));
}

export function startPointer() {
  const canvas = byId("canvas");
  canvas.onpointerdown = press;
  canvas.onclick = click;
  canvas.ondblclick = doubleClick;
}
