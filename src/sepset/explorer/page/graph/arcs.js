/** The arcs: along the server's routes, or straight where there is none. */

import { find } from "../dom.js";
import { on, state } from "../store.js";

/** @import { Arc, Point, Variable } from "../types.js" */

/** @type {Map<Element, Arc>} */
export const drawn = new Map();

/** @param {Arc} arc */
const idsOf = ({ parent, child, lag }) => ({
  lag,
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
  for (const [group, arc] of drawn) {
    if ([arc.parent, arc.child].includes(dragged.name))
      trace(group, nodeOf(arc.parent), nodeOf(arc.child), { ...arc, route: null });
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
 * An arc from the past bows out, so that it hides no other between the same cards.
 * @param {Variable} from
 * @param {Variable} to
 * @param {number} bow
 */
function bowed(from, to, bow) {
  const [across, down] = [to.x - from.x, to.y - from.y];
  const reach = -(50 + 50 * bow) / (Math.hypot(across, down) || 1); // away from the loops' corner
  /** @type {Point} */
  const bend = [(from.x + to.x) / 2 + down * reach, (from.y + to.y) / 2 - across * reach];
  const ends = [border(from, bend), border(to, bend)];
  const middle = [0, 1].map(
    (i) => ((ends[0]?.[i] ?? 0) + (ends[1]?.[i] ?? 0)) / 4 + (bend[i] ?? 0) / 2,
  );
  return { path: `M${ends[0]}Q${bend} ${ends[1]}`, middle };
}

/**
 * From a variable's own past, around its card's upper right corner.
 * @param {Variable} node
 * @param {number} rank Among its loops, from 1.
 */
function looped({ x, y, width, height }, rank) {
  const [right, top, size] = [x + width / 2, y - height / 2, 2 + 16 * rank];
  const [start, tip] = [`${right},${top + size * 0.8}`, `${right - size * 1.2},${top}`];
  const turns = `${right + size * 1.9},${top - size * 0.3} ${right - size * 0.7},${top - size * 2.4}`;
  return { path: `M${start}C${turns} ${tip}`, middle: [right + size * 0.45, top - size * 0.8] };
}

/**
 * @param {Variable} from
 * @param {Variable} to
 * @param {Arc} arc
 */
function course(from, to, { parent, route, lag, isEarly }) {
  if (route) {
    const [a, b] = [route[(route.length - 2) >> 1], route[(route.length - 1) >> 1]];
    const middle = [0, 1].map((i) => ((a?.[i] ?? 0) + (b?.[i] ?? 0)) / 2);
    return { path: `M${route[0]}C${route.slice(1, -1).join(" ")}L${route.at(-1)}`, middle };
  }
  const isInner = (/** @type {number} */ own, /** @type {number} */ place) =>
    own > 0 && own <= lag && to.parents[place] === parent;
  const rank = to.lags.filter(isInner).length;
  if (from.id === to.id) return looped(from, rank);
  if (lag || isEarly) return bowed(from, to, rank);
  return { path: `M${border(from, [to.x, to.y])}L${border(to, [from.x, from.y])}`, middle: [] };
}

/**
 * @param {Element} group
 * @param {Variable | undefined} from
 * @param {Variable | undefined} to
 * @param {Arc} arc
 */
function trace(group, from, to, arc) {
  if (!from || !to) return;
  const { path, middle } = course(from, to, arc);
  for (const part of group.children) {
    if (part.matches(".lag")) part.setAttribute("transform", `translate(${middle})`);
    else part.setAttribute("d", path);
  }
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
    if (arc.lag) group.append(Object.assign(shape("text", "lag"), { textContent: `t−${arc.lag}` }));
    group.classList.toggle("lagged", arc.lag > 0);
    group.classList.toggle("early", arc.isEarly);
    group.classList.toggle("informs", state.nodes.get(arc.child)?.role === "decision");
    trace(group, state.nodes.get(arc.parent), state.nodes.get(arc.child), arc);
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
    classList.toggle(
      "selected",
      parent === chosen?.parent && child === chosen.child && arc.lag === chosen.lag,
    );
  }
}

export function startArcs() {
  on(["network"], showArcs);
  on(["marks", "beliefs"], showMarks);
}
