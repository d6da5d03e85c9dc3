/** One page of a node's numbers, as rows of cells, each row with what is wrong with its draft. */

import { element } from "../dom.js";
import { rounded } from "../numbers.js";
import { isBuilding, nameOf } from "../store.js";
import { act } from "../sync.js";
import { forgetTyping, textBox } from "../typing.js";

/** @import { Grid, Row } from "../types.js" */
/** @import { Box } from "../typing.js" */

const [FEWEST_DIGITS, MOST_DIGITS] = [8, 24];

/** @type {(row: Row, place: number) => string} */
const textOf = ({ values, draft }, place) =>
  draft?.texts[place] ?? (values[place] === null ? "forbidden" : digitsOf(values[place] ?? 0));

/** Six digits, but all of the whole part. @param {number} value */
const digitsOf = (value) =>
  rounded(value, Math.min(Math.max(6, Math.log10(Math.abs(value)) + 1), 15));

/**
 * Act on one unfinished row, or on all of the node's.
 * @param {"scale_drafts" | "discard_drafts"} action
 * @param {Grid} grid
 * @param {Row} [row]
 */
export const settle = (action, grid, row) =>
  act(action, () => ({ name: nameOf(grid.node), row: row?.id }));

/**
 * @param {Grid} grid
 * @param {Row} row
 * @param {number} place
 * @param {number} revision
 */
function cell(grid, row, place, revision) {
  const address = { row: row.id, column: grid.columnIds[place] ?? 0 };
  /** @type {Box} */
  const box = { action: "set_cell", node: grid.node, cell: address };
  const condition = grid.headings.map((heading, i) => `${heading} = ${row.labels[i]}`).join(", ");
  /** A paste replaces cells, whether it is one number or a block. @param {ClipboardEvent} event */
  const onpaste = (event) => {
    event.preventDefault();
    const text = event.clipboardData?.getData("text");
    if (!text || !isBuilding()) return;
    forgetTyping(box);
    act("paste", () => ({ name: nameOf(grid.node), ...address, text }));
  };
  const attributes = {
    readonly: !isBuilding(),
    inputmode: "decimal",
    "aria-label": `${grid.columns[place]}${condition && ` given ${condition}`}`,
    "aria-invalid": String(Boolean(row.draft?.faulty[place])),
    onpaste,
  };
  return element("td", {}, textBox(box, textOf(row, place), attributes, revision));
}

/**
 * @param {Grid} grid
 * @param {Row} row
 */
function remark(grid, row) {
  if (!row.draft) return [];
  const { fault, canScale } = row.draft;
  /**
   * @param {string} text
   * @param {Parameters<typeof settle>[0]} action
   */
  const link = (text, action) =>
    isBuilding() &&
    element(
      "button",
      { class: "link", tabindex: -1, onclick: () => settle(action, grid, row) },
      text,
    );
  return [
    `⚠ Not in use yet. ${fault}`,
    canScale && link(fault ? "Scale it to 1" : "Use it", "scale_drafts"),
    link("Discard it", "discard_drafts"),
  ];
}

/**
 * @param {string} label
 * @param {number} place
 */
const condition = (label, place) =>
  element("th", { class: "condition", style: `left:var(--left-${place})` }, label);

/**
 * @param {Grid} grid
 * @param {number} revision The one at which the server gave it.
 */
export function gridTable(grid, revision) {
  const head = element(
    "tr",
    {},
    ...grid.headings.map(condition),
    ...grid.columns.map((label) => element("th", { scope: "col" }, label)),
    element("td", { class: "check" }),
  );
  const lines = grid.rows.map((row) => {
    const onkeydown = (/** @type {KeyboardEvent} */ { key }) =>
      void (key === "Escape" && isBuilding() && settle("discard_drafts", grid, row));
    return element(
      "tr",
      { class: Boolean(row.draft) && "unfinished", onkeydown },
      ...row.labels.map(condition),
      ...grid.columns.map((_, place) => cell(grid, row, place, revision)),
      element("td", { class: "check" }, ...remark(grid, row)),
    );
  });
  const lengths = grid.rows.flatMap((row) =>
    row.values.map((_, place) => textOf(row, place).length),
  );
  const digits = Math.max(FEWEST_DIGITS, ...lengths);
  const style = `--digits:${Math.min(digits, MOST_DIGITS)}`;
  return element("table", { style }, element("thead", {}, head), element("tbody", {}, ...lines));
}

/**
 * Fix the rows' labels at the left edge, unless they would leave the numbers too little room.
 * @param {HTMLElement} pane
 */
export function fixConditions(pane) {
  const widths = [...pane.querySelectorAll("thead .condition")].map((th) => th.clientWidth);
  const sumOf = (/** @type {number[]} */ some) => some.reduce((sum, each) => sum + each, 0);
  const fits = sumOf(widths) < pane.clientWidth * 0.6;
  for (const place of widths.keys())
    pane.style.setProperty(`--left-${place}`, fits ? `${sumOf(widths.slice(0, place))}px` : "auto");
}
