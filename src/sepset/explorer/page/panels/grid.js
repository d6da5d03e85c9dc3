/** The selected node's table. Each row is checked as it is typed, and sent once it is valid. */

import { element } from "../dom.js";
import { notify } from "../notices.js";
import { act, labelOf, state } from "../store.js";
import { check, draftOf, setDraft, textsOf } from "./drafts.js";
import { changed, hint, Inquiry } from "./parts.js";

/** @import { Grid, Row } from "../types.js" */

/** @type {Inquiry<Grid>} */
const inquiry = new Inquiry("table", () => {
  // A valid draft that nobody is typing in has been left by a reload.
  const grid = inquiry.answer;
  if (grid && !(grid instanceof Error) && !document.activeElement?.closest(".grid"))
    commit(grid, grid.rows);
});
/** @type {WeakSet<string[]>} */
const sending = new WeakSet();
let asked = { name: "", page: 0, numbers: 0 };

export const isGridBusy = () => inquiry.isBusy;

export function askGrid(page = state.selected === asked.name ? asked.page : 0) {
  const now = { name: state.selected ?? "", page, numbers: state.network.numbers };
  if (JSON.stringify(now) === JSON.stringify(asked)) return changed();
  asked = now;
  return inquiry.ask(now.name ? { name: now.name, page } : null);
}

/**
 * Send those of the rows that have a valid draft.
 * @param {Grid} grid
 * @param {Row[]} rows
 */
async function commit(grid, rows) {
  const ready = rows
    .map((row) => ({ row, draft: draftOf(grid, row), ...check(grid, row) }))
    .filter(({ draft, fault }) => draft && !fault && !sending.has(draft));
  for (const { draft } of ready) if (draft) sending.add(draft);
  const sent = ready.map(({ row, values }) => [row.index, values]);
  if (!ready.length) return;
  const isDone = await act("set_rows", { name: grid.name, rows: sent });
  for (const { draft } of ready) if (draft) sending.delete(draft);
  if (!isDone) return;
  for (const { row, draft, values } of ready) {
    row.values = values;
    if (draftOf(grid, row) === draft) setDraft(grid, row, null);
  }
  changed();
}

/**
 * Put cells into the grid, from one of them rightward and downward.
 * @param {Grid} grid
 * @param {Row} first
 * @param {number} column
 * @param {string[][]} block
 */
function type(grid, first, column, block) {
  const rows = grid.rows.slice(grid.rows.indexOf(first)).slice(0, block.length);
  rows.forEach((row, line) => {
    setDraft(
      grid,
      row,
      textsOf(grid, row).map((text, place) => block[line]?.[place - column] ?? text),
    );
  });
  changed();
  return rows;
}

/**
 * @param {Grid} grid
 * @param {Row} row
 * @param {number} column
 * @param {import("../dom.js").Attributes} attributes
 */
function cell(grid, row, column, attributes) {
  const condition = grid.headings
    .map((heading, place) => `${heading} = ${row.labels[place]}`)
    .join(", ");
  return element("input", {
    ...attributes,
    "data-draft": Boolean(draftOf(grid, row)),
    inputmode: "decimal",
    autocomplete: "off",
    "aria-label": `${grid.columns[column]}${condition && ` given ${condition}`}`,
    oninput: ({ target }) => type(grid, row, column, [[target.value]]),
    onblur: () => commit(grid, [row]),
    onkeydown({ key }) {
      if (key === "Enter") commit(grid, [row]);
      if (key !== "Escape") return;
      setDraft(grid, row, null);
      changed();
    },
    onpaste(/** @type {ClipboardEvent} */ event) {
      const text = event.clipboardData?.getData("text").trimEnd() ?? "";
      if (!/[\t\n]/.test(text)) return;
      event.preventDefault();
      const block = text.split(/\r?\n/).map((line) => line.split("\t"));
      const [height, width] = [block.length, Math.max(...block.map((line) => line.length))];
      const [below, beside] = [
        grid.rows.length - grid.rows.indexOf(row),
        grid.columns.length - column,
      ];
      if (height <= below && width <= beside) commit(grid, type(grid, row, column, block));
      else {
        const room = `From that cell, this page of the table has room for ${below} × ${beside}`;
        notify(`${room} numbers, not ${height} × ${width}. Nothing was pasted.`, "alert");
      }
    },
  });
}

/**
 * @param {Grid} grid
 * @param {Row} row
 */
function lines(grid, row) {
  const { fault, faulty, scaled } = check(grid, row);
  const cells = textsOf(grid, row).map((value, column) =>
    element("td", {}, cell(grid, row, column, { value, "aria-invalid": String(faulty[column]) })),
  );
  const labels = row.labels.map((label) =>
    element("th", { class: "condition", scope: "row" }, label),
  );
  const onclick = () => commit(grid, type(grid, row, 0, [scaled?.map(String) ?? []]));
  const remark = element(
    "td",
    { class: "check", colspan: labels.length + cells.length, role: "status" },
    `⚠ Not in use yet. ${fault} `,
    scaled && element("button", { class: "link", onclick }, "Scale it to 1"),
  );
  return element(
    "tbody",
    {},
    element("tr", {}, ...labels, ...cells),
    Boolean(fault) && element("tr", {}, remark),
  );
}

/** @param {Grid} grid */
function table(grid) {
  if (grid.name !== state.selected && state.nodes.has(grid.name)) return [hint("Working…")];
  const isDense = grid.form === "Table";
  const headings = [
    ...grid.headings.map((name) =>
      element("th", { class: "condition" }, isDense ? labelOf(name) : name),
    ),
    ...grid.columns.map((label) => element("th", { scope: "col" }, label)),
  ];
  /**
   * @param {string} text
   * @param {number} page
   */
  const turn = (text, page) =>
    element(
      "button",
      { disabled: page < 0 || page >= grid.pages, onclick: () => askGrid(page) },
      text,
    );
  const head = element("thead", {}, element("tr", {}, ...headings));
  return [
    element("h3", {}, grid.form),
    element(
      "div",
      { class: "grid" },
      element("table", {}, head, ...grid.rows.map((row) => lines(grid, row))),
    ),
    grid.pages > 1 &&
      element(
        "div",
        { class: "line" },
        turn("Earlier rows", grid.page - 1),
        hint(`${grid.page + 1} of ${grid.pages}`),
        turn("Later rows", grid.page + 1),
      ),
  ];
}

export const drawGrid = () => [inquiry.draw(table)];
