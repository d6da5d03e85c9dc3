/** Panning and zooming. A point of the world lies at `scale` times itself, plus (x, y). */

import { byId } from "../dom.js";
import { recall, remember } from "../memory.js";
import { nodeWithId, on, state } from "../store.js";

/** @import { Point, Variable } from "../types.js" */

const [canvas, world] = [byId("canvas"), byId("world")];
const [FARTHEST, NO_BARS, FAR, READABLE, NEAREST_FIT, NEAREST] = [0.01, 0.07, 0.36, 0.85, 1.4, 3];
const MARGIN = 12;
const LOOP = 18; // how far an arc from a card's own past sticks out

const view = recall("viewport", { x: 0, y: 0, scale: 1, width: 0, height: 0, lineage: 0 });
let settling = 0;

function show() {
  world.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
  world.classList.toggle("far", isFar());
  world.classList.toggle("farthest", view.scale < NO_BARS);
  remember("viewport", view);
  if (!world.classList.contains("moving")) countInView(); // or each frame would need a layout
}

function countInView() {
  const [seen, all] = [state.network.nodes.filter(isInside).length, state.nodes.size];
  byId("in-view").textContent = seen < all ? `${seen} of ${all} in view` : "";
}

/**
 * Whether a card's centre is on the canvas, grown on each side by a share of the card's size.
 * @param {Variable} node
 * @param {number} share
 */
function isCentreWithin(node, share) {
  const [x, y] = [view.x + node.x * view.scale, view.y + node.y * view.scale];
  return (
    Math.min(x, view.width - x) + share * node.width * view.scale > 0 &&
    Math.min(y, view.height - y) + share * node.height * view.scale > 0
  );
}

/** Whether the whole of a card is on the canvas. @param {Variable} node */
const isInside = (node) => isCentreWithin(node, -0.5);

/** While it moves, the browser shifts a finished image instead of drawing every card again. */
function glide() {
  world.classList.add("moving");
  clearTimeout(settling);
  settling = setTimeout(() => {
    world.classList.remove("moving");
    countInView();
  }, 200);
  show();
}

export const isFar = () => view.scale < FAR;

/**
 * @param {{clientX: number, clientY: number}} pointer
 * @returns {Point}
 */
export function pointAt({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  return [(clientX - left - view.x) / view.scale, (clientY - top - view.y) / view.scale];
}

/** Whether any of a card is on the canvas. It forces no layout. @param {Variable} node */
export const isInSight = (node) => isCentreWithin(node, 0.5);

export function middle() {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return pointAt({ clientX: left + width / 2, clientY: top + height / 2 });
}

/**
 * @param {number} right
 * @param {number} down
 */
export function pan(right, down) {
  view.x += right;
  view.y += down;
  glide();
}

/**
 * @param {number} factor
 * @param {Point} fixed The point of the world that stays where it is.
 */
export function zoom(factor, [x, y] = middle()) {
  const scale = Math.min(Math.max(view.scale * factor, FARTHEST), NEAREST);
  const shrink = view.scale - scale;
  view.scale = scale;
  pan(x * shrink, y * shrink);
}

/** Come close enough to read the cards around a point. @param {Point} point */
export function zoomToRead(point) {
  if (view.scale < READABLE) zoom(1 / view.scale, point);
}

/**
 * @param {Point} point
 * @param {number} scale
 */
function centre([x, y], scale) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(view, {
    scale,
    width,
    height,
    x: width / 2 - x * scale,
    y: height / 2 - y * scale,
  });
  show();
}

/** When a table or a message takes height away, cards stay put unless the selected one would go. */
function followResize() {
  const selected = nodeWithId(state.selected);
  const wasInside = selected && isInside(selected);
  view.x += (canvas.clientWidth - view.width) / 2;
  Object.assign(view, { width: canvas.clientWidth, height: canvas.clientHeight });
  if (wasInside && !isInside(selected)) {
    const bottom = view.y + (selected.y + selected.height / 2) * view.scale;
    view.y -= Math.max(0, bottom + 2 * MARGIN - view.height);
  }
  show();
}

/** The box around all the cards, and the arcs that go round them. */
function bounds() {
  const { nodes, arcs } = state.network;
  const loops = (/** @type {Variable} */ { name, parents }) =>
    LOOP * parents.filter((parent) => parent === name).length;
  const xs = nodes.flatMap((n) => [n.x - n.width / 2, n.x + n.width / 2 + loops(n)]);
  const ys = nodes.flatMap((n) => [n.y - n.height / 2 - loops(n), n.y + n.height / 2]);
  const box = {
    left: Math.min(...xs),
    right: Math.max(...xs),
    top: Math.min(...ys),
    bottom: Math.max(...ys),
  };
  for (const [x, y] of arcs.flatMap(({ route }) => route ?? [])) {
    [box.left, box.right] = [Math.min(box.left, x), Math.max(box.right, x)];
    [box.top, box.bottom] = [Math.min(box.top, y), Math.max(box.bottom, y)];
  }
  return box;
}

export function fit() {
  if (!state.nodes.size) return centre([0, 0], 1);
  const { left, right, top, bottom } = bounds();
  const scale = Math.min(
    (canvas.clientWidth - 2 * MARGIN) / (right - left),
    (canvas.clientHeight - 2 * MARGIN) / (bottom - top),
    NEAREST_FIT,
  );
  centre([(left + right) / 2, (top + bottom) / 2], Math.max(scale, FARTHEST));
}

/**
 * Bring a node to the middle, unless it can be read where it is.
 * @param {string} name
 */
export function reveal(name) {
  const node = state.nodes.get(name);
  if (!node) return;
  if (isInside(node) && view.scale >= READABLE) return;
  const scale = view.scale < READABLE ? 1 : view.scale;
  const overhang = Math.max(0, node.height - (canvas.clientHeight - 2 * MARGIN) / scale);
  centre([node.x, node.y - overhang / 2], scale);
}

/**
 * Pan just enough for an element to be seen.
 * @param {Element} part
 */
export function keepInSight(part) {
  const [inner, outer] = [part.getBoundingClientRect(), canvas.getBoundingClientRect()];
  const shift = (/** @type {number} */ before, /** @type {number} */ after) =>
    Math.max(0, before + MARGIN) - Math.max(0, after + MARGIN);
  view.x += shift(outer.left - inner.left, inner.right - outer.right);
  view.y += shift(outer.top - inner.top, inner.bottom - outer.bottom);
  show();
}

function busiestNode() {
  const arcsAt = new Map(state.network.nodes.map(({ name }) => [name, 0]));
  for (const { parent, child } of state.network.arcs) {
    for (const end of [parent, child]) arcsAt.set(end, 1 + (arcsAt.get(end) ?? 0));
  }
  return state.nodes.get([...arcsAt].reduce((most, each) => (each[1] > most[1] ? each : most))[0]);
}

/**
 * The middle of a stretch that is as near to `wanted` as it can be with no needless empty space.
 * @param {number} wanted
 * @param {[number, number]} ends
 * @param {number} pixels
 */
function within(wanted, [low, high], pixels) {
  const half = Math.min((pixels / 2 - MARGIN) / READABLE, (high - low) / 2);
  return Math.min(Math.max(wanted, low + half), high - half);
}

/** Show the whole of a network if it can be read so, or else the part around its busiest node. */
export function introduce() {
  view.lineage = state.network.lineage;
  fit();
  const hub = view.scale < READABLE && busiestNode();
  if (!hub) return;
  const { left, right, top, bottom } = bounds();
  centre(
    [within(hub.x, [left, right], view.width), within(hub.y, [top, bottom], view.height)],
    READABLE,
  );
}

/** After the first network has come. */
export function startViewport() {
  if (view.lineage !== state.network.lineage) introduce();
  new ResizeObserver(followResize).observe(canvas);
  on(["network"], show);
  on(["replaced"], () => queueMicrotask(introduce)); // once the panes have their new sizes
  byId("fit").onclick = fit;
  byId("zoom-in").onclick = () => zoom(1.3);
  byId("zoom-out").onclick = () => zoom(1 / 1.3);
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), pointAt(event));
    },
    { passive: false },
  );
}
