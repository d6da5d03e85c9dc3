/** Panning and zooming. A point of the world lies at `scale` times itself, plus (x, y). */

import { byId } from "../dom.js";
import { recall, remember } from "../memory.js";
import { on, state } from "../store.js";

/** @import { Point, Variable } from "../types.js" */

const [canvas, world] = [byId("canvas"), byId("world")];
const [FARTHEST, NO_BARS, FAR, READABLE, NEAREST_FIT, NEAREST] = [0.01, 0.07, 0.36, 0.75, 1.4, 3];
const BLUR = 0.15;
const MARGIN = 32;

const view = recall("viewport", { x: 0, y: 0, scale: 1, width: 0, height: 0 });
let settling = 0;

function show() {
  world.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
  world.classList.toggle("far", isFar());
  world.classList.toggle("farthest", view.scale < NO_BARS);
  remember("viewport", view);
}

/** While it moves, the browser shifts a finished image instead of drawing every card again. */
function glide() {
  world.classList.add("moving");
  clearTimeout(settling);
  settling = setTimeout(() => world.classList.remove("moving"), 200);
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

/** A test of whether any of a card is on the screen now. */
export function inSight() {
  const [left, top] = pointAt({ clientX: 0, clientY: 0 });
  const [right, bottom] = pointAt({ clientX: innerWidth, clientY: innerHeight });
  return (/** @type {Variable} */ { x, y, width, height }) =>
    x + width > left && x - width < right && y + height > top && y - height < bottom;
}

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

function keepCentred() {
  centre(
    [(view.width / 2 - view.x) / view.scale, (view.height / 2 - view.y) / view.scale],
    view.scale,
  );
}

export function fit() {
  const { nodes } = state.network;
  if (!nodes.length) return centre([0, 0], 1);
  const xs = nodes.flatMap(({ x, width }) => [x - width / 2, x + width / 2]);
  const ys = nodes.flatMap(({ y, height }) => [y - height / 2, y + height / 2]);
  const [left, right, top, bottom] = [
    Math.min(...xs),
    Math.max(...xs),
    Math.min(...ys),
    Math.max(...ys),
  ];
  const scale = Math.min(
    (canvas.clientWidth - 2 * MARGIN) / (right - left),
    (canvas.clientHeight - 3 * MARGIN) / (bottom - top),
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
  const [x, y] = [view.x + node.x * view.scale, view.y + node.y * view.scale];
  const isInside =
    Math.min(x, canvas.clientWidth - x) > (node.width * view.scale) / 2 &&
    Math.min(y, canvas.clientHeight - y) > (node.height * view.scale) / 2;
  if (isInside && view.scale >= READABLE) return;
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

/** The whole of a new network or, if that would be a blur, the node with the most arcs. */
function introduce() {
  fit();
  if (view.scale >= BLUR) return;
  const arcsAt = new Map(state.network.nodes.map(({ name }) => [name, 0]));
  for (const { parent, child } of state.network.arcs) {
    for (const end of [parent, child]) arcsAt.set(end, 1 + (arcsAt.get(end) ?? 0));
  }
  const [name] = [...arcsAt].reduce((most, each) => (each[1] > most[1] ? each : most));
  const hub = state.nodes.get(name);
  if (hub) centre([hub.x, hub.y], 0.6);
}

/** After the first network has come. */
export function startViewport() {
  if (!view.width) introduce();
  new ResizeObserver(keepCentred).observe(canvas);
  on(["replaced"], introduce);
  byId("fit").onclick = fit;
  byId("zoom-in").onclick = () => zoom(1.3);
  byId("zoom-out").onclick = () => zoom(1 / 1.3);
  canvas.addEventListener(
    "wheel",
    (event) => {
      if (event.target instanceof Element && event.target.closest("#notices")) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      zoom(Math.exp(-pixels * (event.ctrlKey ? 0.01 : 0.002)), pointAt(event));
    },
    { passive: false },
  );
}
