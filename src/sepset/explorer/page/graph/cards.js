/** A card for each node: its name over a face, which for most has a bar for each state. */

import { beliefs, freshness, trouble } from "../beliefs.js";
import { byId, element } from "../dom.js";
import { kind as modelKind } from "../kinds.js";
import { percent } from "../numbers.js";
import { labelOf, on, state } from "../store.js";
import { isInSight } from "./viewport.js";

/** @import { Finding, Role, Variable } from "../types.js" */
/** @typedef {Record<"button" | "change" | "figure", HTMLElement> & {shown?: string}} Row */
/**
 * @typedef {object} Face What a card has below its heading.
 * @property {HTMLElement[]} parts Those that are buttons can be reached by the arrow keys.
 * @property {Row[]} rows One for each state.
 * @property {() => void} show Draw its beliefs.
 * @property {(finding: Finding | undefined) => string | undefined} [note] For the heading.
 * @property {(isForced: boolean) => void} [press] A part that is no state was clicked, in Ask mode.
 */
/** @typedef {Face & {shape: string, box: HTMLElement, heading: HTMLElement, kind: HTMLElement, flag: HTMLElement}} Card */

const KINDS = { observed: "observed", series: "observed", do: "do()", soft: "soft" };
const FAR_SIZE = 24;
const CATCH_UP_MILLISECONDS = 100;
const LEAST_CHANGE = 0.0005;

/** @type {Map<string, Card>} */
export const cards = new Map();

/** @type {Map<Role, (node: Variable) => Face>} */
const faces = new Map();

/**
 * @param {Role} role
 * @param {(node: Variable) => Face} newFace
 */
export const addFace = (role, newFace) => faces.set(role, newFace);

/** @param {string} kind */
export const span = (kind, text = "") => element("span", { class: kind }, text);

/**
 * @param {Variable} node
 * @returns {Face}
 */
export function barsFace({ id: node, states, shown, stateIds }) {
  const rows = states.map((label, place) => {
    const [change, figure] = [span("change"), span("percent")];
    const attributes = { class: "state", tabindex: -1, title: label, "data-state": place };
    const button = element("button", attributes, span("label", shown[place]), change, figure);
    return { button, change, figure };
  });
  const show = () =>
    rows.forEach((row, place) => {
      const id = stateIds[place] ?? 0;
      const p = beliefs.now.get(id);
      if (p !== undefined)
        showBelief(row, p, beliefs.before.get(id) ?? p, beliefs.sampled.has(node));
    });
  return { parts: rows.map((row) => row.button), rows, show };
}

/**
 * The node, and the id of the state, of the card in which an event happened.
 * @param {EventTarget | null} target
 */
export function partAt(target) {
  const box = target instanceof Element ? target.closest(".card") : null;
  const node = box instanceof HTMLElement && state.nodes.get(box.dataset.name ?? "");
  if (!node || !(target instanceof Element)) return null;
  const row = target.closest(".state")?.getAttribute("data-state");
  const stateId = row ? node.stateIds[Number(row)] : undefined;
  return {
    node,
    stateId,
    isHandle: target.matches(".handle"),
    isFace: Boolean(target.closest(".face")),
  };
}

/** @param {Variable} node */
export function placeCard({ name, x, y, width, height }) {
  const style = cards.get(name)?.box.style;
  const [left, top] = [x - width / 2, y - height / 2];
  if (style) style.cssText = `left:${left}px;top:${top}px;width:${width}px;height:${height}px`;
}

/**
 * @param {Variable} node
 * @param {string} shape
 * @returns {Card}
 */
function newCard(node, shape) {
  const face = (faces.get(node.role) ?? barsFace)(node);
  const label = labelOf(node.name);
  const names = label === node.name ? label : `${label} (${node.name})`;
  const title = node.description ? `${names}\n\n${node.description}` : names;
  const [kind, flag] = [span("kind"), span("flag")];
  const style = `--far-size:${Math.floor(Math.min(FAR_SIZE, (node.width - 12) / widthInEms(label)))}px`;
  const heading = element(
    "button",
    { class: "heading", tabindex: -1, title, style },
    span("label", label),
    kind,
  );
  const box = element(
    "div",
    {
      class: `card ${node.role}${node.isStatic ? " static" : ""}`,
      role: "group",
      "aria-label": label,
      "data-name": node.name,
    },
    heading,
    ...face.parts,
    flag,
    element("span", { class: "handle", title: "Drag to a child", "aria-hidden": "true" }, "+"),
  );
  return { ...face, shape, box, heading, kind, flag };
}

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
if (ruler) ruler.font = `bold 100px ${getComputedStyle(document.body).fontFamily}`;

/** @param {string} text */
const widthInEms = (text) => (ruler?.measureText(text).width ?? 100 * text.length) / 100;

/**
 * @param {HTMLElement} part
 * @param {string} text
 */
export function write(part, text) {
  if (part.textContent !== text) part.textContent = text;
}

function showNodes() {
  const shapeOf = (/** @type {Variable | undefined} */ node) =>
    JSON.stringify({ ...node, x: 0, y: 0, parents: [], lags: [] });
  for (const [name, card] of cards) {
    if (card.shape === shapeOf(state.nodes.get(name))) continue;
    card.box.remove();
    cards.delete(name);
  }
  for (const node of state.network.nodes) {
    if (!cards.has(node.name)) {
      const card = newCard(node, shapeOf(node));
      cards.set(node.name, card);
      byId("cards").append(card.box);
    }
    placeCard(node);
  }
  byId("cards").dataset.kind = state.network.kind;
  byId("empty").hidden = cards.size > 0;
}

/** The findings, and with them whether the figures are theirs. */
function showMarks() {
  byId("cards").dataset.freshness = freshness();
  const [trail, conflict] = [state.trail, trouble()?.conflict];
  const blocks = new Set(
    trail?.separated ? [...trail.cut, ...trail.reasons.map(([name]) => name)] : [],
  );
  for (const [name, { box, kind, flag, rows, note }] of cards) {
    const [node, finding] = [state.nodes.get(name), modelKind().findingOnCard(name)];
    const isConflict = Boolean(finding && conflict?.includes(name));
    write(
      kind,
      note?.(finding) ?? (finding ? KINDS[finding.kind] : node?.isStatic ? "static" : ""),
    );
    const isUnfinished = Boolean(state.view?.unfinished.includes(name));
    const flags = {
      conflict: isConflict,
      blocks: blocks.has(name),
      "unfinished rows": isUnfinished,
    };
    write(flag, Object.entries(flags).find(([, holds]) => holds)?.[0] ?? "");
    box.classList.toggle("unfinished", isUnfinished);
    box.toggleAttribute("data-finding", Boolean(finding));
    box.classList.toggle("conflict", isConflict);
    box.classList.toggle("selected", node?.id === state.selected);
    box.classList.toggle("on-trail", blocks.has(name) || Boolean(trail?.trail.includes(name)));
    rows.forEach(({ button }, place) => {
      const pressed = String(finding?.state === place);
      if (button.ariaPressed !== pressed) button.ariaPressed = pressed;
    });
  }
}

let catchingUp = 0;

/** The cards in sight come first, and the others once those are on the screen. */
function showBeliefs() {
  state.network.nodes.filter(isInSight).forEach(showBeliefsOf);
  clearTimeout(catchingUp);
  catchingUp = setTimeout(() => state.network.nodes.forEach(showBeliefsOf), CATCH_UP_MILLISECONDS);
}

/** @param {Variable} node */
function showBeliefsOf({ name, id }) {
  const card = cards.get(name);
  card?.box.classList.toggle("sampled", beliefs.sampled.has(id));
  card?.show();
}

/**
 * @param {Row} row
 * @param {number} p
 * @param {number} before
 * @param {boolean} isSampled
 */
function showBelief(row, p, before, isSampled) {
  const points = 100 * Math.abs(p - before);
  const isChanged = points >= 100 * LEAST_CHANGE;
  const change = isChanged
    ? `${p > before ? "▲" : "▼"}${points.toFixed(points < 99.95 ? 1 : 0)}`
    : "";
  // An estimate has its ≈, beside which a < or > would be noise.
  const figure = percent(isSampled ? Number(p.toFixed(3)) : p);
  if (row.shown === change + figure) return;
  row.shown = change + figure;
  const [from, to] = isChanged ? [Math.min(p, before), Math.max(p, before)] : [0, 0];
  row.button.style.cssText = `--belief:${100 * p}%;--from:${100 * from}%;--to:${100 * to}%`;
  row.change.textContent = change;
  row.figure.textContent = figure;
}

export function startCards() {
  on(["network"], showNodes);
  on(["marks", "beliefs"], showMarks);
  on(["network", "beliefs"], showBeliefs);
}
