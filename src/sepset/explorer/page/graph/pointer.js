/** Clicking and dragging on the canvas. */

import { byId } from "../dom.js";
import { pick } from "../panels/tabs.js";
import { act, select } from "../store.js";
import { arcAt, showNewArc, straighten } from "./arcs.js";
import { partAt, placeCard } from "./cards.js";
import { addNode, toggleState } from "./commands.js";
import { isFar, pan, pointAt, reveal } from "./viewport.js";

/** @import { Variable } from "../types.js" */
/** @typedef {{move: (event: PointerEvent) => void, drop: (event: PointerEvent) => void}} Drag */

const SLACK = 4; // pixels that a click may wander
const MIDDLE_BUTTON = 1; // which pans, even from a card
let wasDragged = false;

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
  return {
    move(event) {
      const [x, y] = pointAt(event);
      Object.assign(node, { x: Math.round(x + offsetX), y: Math.round(y + offsetY) });
      placeCard(node);
      straighten(node.name);
    },
    drop: () => act("move", { name: node.name, x: node.x, y: node.y }),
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
      if (child && child !== parent) act("add_arc", { parent: parent.name, child: child.name });
    },
  };
}

/** @param {PointerEvent} start */
function press(start) {
  wasDragged = false;
  if (start.button > MIDDLE_BUTTON || !start.isPrimary || isOnControls(start)) return;
  const part = start.button === MIDDLE_BUTTON ? null : partAt(start.target);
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
  if ((wasDragged && event.detail > 0) || isOnControls(event)) return;
  const part = partAt(event.target);
  if (!part) select(null, arcAt(event.target));
  else if (part.state !== null && !isFar()) toggleState(part.node.name, part.state, event.shiftKey);
  else {
    pick(part.node.name);
    if (isFar() || event.detail > 1) reveal(part.node.name);
  }
}

/** @param {Event} event */
const isOnControls = (event) =>
  event.composedPath().some((part) => part === byId("zoom") || part === byId("notices"));

export function startPointer() {
  const canvas = byId("canvas");
  canvas.onpointerdown = press;
  canvas.onclick = click;
  canvas.ondblclick = (event) => {
    if (!partAt(event.target) && !isOnControls(event)) addNode(pointAt(event));
  };
}
