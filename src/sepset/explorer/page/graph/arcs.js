/** The arcs: along the server's routes, or straight where there is none. */

import { find } from "../dom.js";
import { on, state } from "../store.js";

/** @import { Arc, Point, Variable } from "../types.js" */

/** @type {Map<Element, Arc>} */
const drawn = new Map();

/** @param {EventTarget | null} target */
export function arcAt(target) {
  const group = target instanceof Element ? target.closest(".arc") : null;
  return (group && drawn.get(group)) ?? null;
}

/**
 * While a node is dragged, its arcs follow it.
 * @param {string} name
 */
export function straighten(name) {
  for (const [group, arc] of drawn) {
    if (arc.parent === name || arc.child === name) trace(group, { ...arc, route: null });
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
 * @param {Arc} arc
 */
function trace(group, { parent, child, route }) {
  const [from, to] = [state.nodes.get(parent), state.nodes.get(child)];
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
    trace(group, arc);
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
    classList.toggle("near", arc.parent === state.selected || arc.child === state.selected);
    classList.toggle("selected", arc === state.selectedArc);
  }
}

export function startArcs() {
  on(["network"], showArcs);
  on(["marks", "question"], showMarks);
}
