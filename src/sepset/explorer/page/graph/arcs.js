/** The arcs: along the server's routes, or straight where there is none. */

import { find } from "../dom.js";
import { on, state } from "../store.js";

/** @import { Arc, Point, Variable } from "../types.js" */

/** @type {Map<Element, Arc>} */
export const drawn = new Map();

/** @param {Arc} arc */
const idsOf = ({ parent, child }) => ({
  parent: state.nodes.get(parent)?.id ?? 0,
  child: state.nodes.get(child)?.id ?? 0,
});

/** The ids at the ends of the arc on which an event happened. @param {EventTarget | null} target */
export function arcAt(target) {
  const group = target instanceof Element ? target.closest(".arc") : null;
  const arc = group && drawn.get(group);
  return arc ? idsOf(arc) : null;
}

/**
 * While a node is dragged, its arcs follow it.
 * @param {Variable} dragged The node, at its place under the pointer.
 */
export function straighten(dragged) {
  const nodeOf = (/** @type {string} */ name) =>
    name === dragged.name ? dragged : state.nodes.get(name);
  for (const [group, { parent, child }] of drawn) {
    if ([parent, child].includes(dragged.name)) trace(group, nodeOf(parent), nodeOf(child), null);
  }
}

/**
 * The arc that is being drawn, if one is.
 * @param {Variable} parent
 * @param {Point | null} tip
 */
export function showNewArc(parent, tip) {
  find("#new-arc", SVGElement).setAttribute("d", tip ? `M${border(parent, tip)}L${tip}` : "");
}

/**
 * Where the line from a card's centre to a point leaves the card.
 * @param {Variable} node
 * @param {Point} towards
 */
function border({ x, y, width, height }, [toX, toY]) {
  const share = Math.min(width / 2 / Math.abs(toX - x), height / 2 / Math.abs(toY - y), 1);
  return [x + share * (toX - x), y + share * (toY - y)];
}

/**
 * @param {Element} group
 * @param {Variable | undefined} from
 * @param {Variable | undefined} to
 * @param {Point[] | null} route
 */
function trace(group, from, to, route) {
  if (!from || !to) return;
  const path = route
    ? `M${route[0]}C${route.slice(1, -1).join(" ")}L${route.at(-1)}`
    : `M${border(from, [to.x, to.y])}L${border(to, [from.x, from.y])}`;
  for (const line of group.children) line.setAttribute("d", path);
}

/**
 * @param {string} tag
 * @param {string} kind
 */
function shape(tag, kind) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  made.classList.add(kind);
  return made;
}

function showArcs() {
  drawn.clear();
  for (const arc of state.network.arcs) {
    const group = shape("g", "arc");
    group.append(shape("path", "reach"), shape("path", "line"));
    trace(group, state.nodes.get(arc.parent), state.nodes.get(arc.child), arc.route);
    drawn.set(group, arc);
  }
  find("#arcs", SVGElement).replaceChildren(...drawn.keys());
}

function showMarks() {
  const steps = new Map(state.trail?.trail.map((name, step) => [name, step]));
  for (const [{ classList }, arc] of drawn) {
    const isOnTrail = Math.abs(Number(steps.get(arc.parent)) - Number(steps.get(arc.child))) === 1;
    classList.toggle("active", isOnTrail && !state.trail?.separated);
    classList.toggle("blocked", isOnTrail && Boolean(state.trail?.separated));
    classList.toggle("cut", state.findings.get(arc.child)?.kind === "do");
    const [{ parent, child }, chosen] = [idsOf(arc), state.selectedArc];
    classList.toggle("near", parent === state.selected || child === state.selected);
    classList.toggle("selected", parent === chosen?.parent && child === chosen.child);
  }
}

export function startArcs() {
  on(["network"], showArcs);
  on(["marks", "beliefs"], showMarks);
}
