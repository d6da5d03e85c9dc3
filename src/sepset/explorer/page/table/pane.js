/** The pane across the window that holds the selected node's table. */

import { byId, element, redraw } from "../dom.js";
import { Inquiry } from "../inquiry.js";
import { recall, remember } from "../memory.js";
import { answerOf, hint, removeButton } from "../panels/parts.js";
import { announce, isBuilding, labelOf, nodeWithId, on, state } from "../store.js";
import { fixConditions, gridTable, settle } from "./grid.js";

/** @import { Grid, Variable } from "../types.js" */

const isOpenIn = recall("table open", { ask: false, build: true });
const turned = recall("table page", {
  node: 0,
  page: 0,
  step: /** @type {number | null} */ (null),
});
let isTall = false;

/** @param {Variable} node */
export const hasTable = (node) => node.role !== "decision";

export const isTableOpen = () => isOpenIn[state.mode];

/** @type {Inquiry<Grid>} */
const inquiry = new Inquiry(
  "table",
  () => {
    const node = isTableOpen() && nodeWithId(state.selected);
    if (!(node && hasTable(node))) return null;
    const { page, step } = turned.node === node.id ? turned : { page: 0, step: null };
    return { name: node.name, page, step };
  },
  { subject: () => state.view?.revision },
);

export function toggleTable() {
  isOpenIn[state.mode] = !isTableOpen();
  remember("table open", isOpenIn);
  announce("panels");
}

function toggleHeight() {
  isTall = !isTall;
  announce("panels");
}

/** @param {typeof turned} place */
function turnTo(place) {
  remember("table page", Object.assign(turned, place));
  announce("panels");
}

/** A variable of a dynamic network may have other tables for its first steps. @param {Grid} grid */
function stepChooser({ node, step, steps }) {
  const buttons = steps.map((first, place) => {
    const last = (steps[place + 1] ?? Infinity) - 1;
    const range = last === first ? `Step ${first}` : `Steps ${first} to ${last}`;
    const onclick = () => turnTo({ node, page: 0, step: last < Infinity ? first : null });
    const looks = { "aria-pressed": String(first === step), onclick };
    return element("button", looks, last < Infinity ? range : `From step ${first}`);
  });
  return element("div", { class: "group" }, ...(steps.length > 1 ? buttons : []));
}

/** @param {Grid} grid */
function pager({ node, page, pages, step, steps }) {
  /**
   * @param {string} text
   * @param {number} to
   */
  const turn = (text, to) => {
    const onclick = () => turnTo({ node, page: to, step: steps.length > 1 ? step : null });
    return element("button", { disabled: to < 0 || to >= pages, onclick }, text);
  };
  return [turn("Earlier rows", page - 1), `${page + 1} of ${pages}`, turn("Later rows", page + 1)];
}

/** @param {Grid} grid */
function heading(grid) {
  const hasDrafts = isBuilding() && state.view?.unfinished.includes(grid.name);
  const forAll = [
    element("button", { onclick: () => settle("scale_drafts", grid) }, "Scale unfinished rows"),
    element("button", { onclick: () => settle("discard_drafts", grid) }, "Discard them"),
  ];
  return element(
    "div",
    { class: "table-heading" },
    element("h2", {}, labelOf(grid.name)),
    stepChooser(grid),
    hint(isBuilding() ? grid.meaning : `${grid.meaning} Switch to Build to edit.`),
    element("div", { class: "group" }, ...(hasDrafts ? forAll : [])),
    element("div", { class: "group" }, ...(grid.pages > 1 ? pager(grid) : [])),
    element("button", { class: "height", onclick: toggleHeight }, isTall ? "Shorter" : "Taller"),
    removeButton("Hide the table", toggleTable),
  );
}

/** @param {Grid} grid */
function content(grid) {
  if (grid.node !== state.selected) return [hint("Working…")];
  const scroller = { class: "grid", "data-key": `${grid.node} ${grid.step} ${grid.page}` };
  return [heading(grid), element("div", scroller, gridTable(grid, inquiry.revision))];
}

function draw() {
  const pane = byId("table");
  // On the way from one node's table to another's, the pane keeps its height.
  const { answer, isBusy } = inquiry;
  const isBetween = isBusy && answer && "node" in answer && answer.node !== state.selected;
  pane.style.minHeight = isBetween ? `${pane.offsetHeight}px` : "";
  pane.hidden = !inquiry.isWanted;
  pane.ariaBusy = String(isBusy);
  pane.classList.toggle("tall", isTall);
  redraw(pane, [answerOf(inquiry, content)]);
  if (!pane.hidden) fixConditions(pane);
  inquiry.refresh();
}

export function startTablePane() {
  on(["view", "marks", "mode", "panels"], draw);
  // As in a spreadsheet, what is typed in a cell replaces it.
  byId("table").addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLInputElement) target.select();
  });
}
