/** Stepping through the table's rows. Each row's cells become the findings. */

import { beliefs, freshness } from "../beliefs.js";
import { element } from "../dom.js";
import { cards } from "../graph/cards.js";
import { uploads } from "../held-table.js";
import { Inquiry } from "../inquiry.js";
import { recall, remember } from "../memory.js";
import { percent } from "../numbers.js";
import { answerOf, hint, nodeChooser } from "../panels/parts.js";
import { onStepKeys } from "../step-keys.js";
import { announce, labelOf, nodeWithId, on, state } from "../store.js";
import { act } from "../sync.js";
import { noted, written } from "./parts.js";
import { networkAndTable, reading, tableLine } from "./table.js";

/**
 * @typedef {object} Case
 * @property {number} row From 1.
 * @property {number} rows
 * @property {boolean} isShown Whether the findings are this row's.
 * @property {string | null} heldOut
 * @property {{state: number | null, value: number | null} | null} truth
 * @property {string[]} strays
 * @property {[string, string][]} others The cells of columns that are no node.
 * @property {string[]} notes
 */

const MOST_OTHERS = 6;

const place = recall("case", { row: 1, heldOut: /** @type {number | null} */ (null) });
let [rows, upload] = [Infinity, uploads];
/** The text in the row's box, until it is entered. @type {string | null} */
let typed = null;
/** How many rows are on their way to the findings. */
let moves = 0;

function parameters() {
  if (upload !== uploads) {
    [rows, upload] = [Infinity, uploads];
    remember("case", Object.assign(place, { row: 1 }));
  }
  const heldOut = nodeWithId(place.heldOut)?.name ?? null;
  return reading() && { reading: reading(), row: place.row, held_out: heldOut };
}

/** @type {Inquiry<Case>} */
const inquiry = new Inquiry("case", parameters, {
  subject: () => [networkAndTable(), state.view?.subject],
  taken() {
    const { answer } = inquiry;
    rows = answer && !(answer instanceof Error) ? answer.rows : rows;
    announce("panels");
  },
});

/** The row, if the findings are its own. */
function caseOnShow() {
  const { answer, isCurrent } = inquiry;
  return isCurrent && !(answer instanceof Error) && answer?.isShown ? answer : null;
}

/** Make a row's cells the findings. @param {Partial<typeof place>} change */
export async function showCase(change = {}) {
  parameters();
  remember("case", Object.assign(place, change));
  typed = null;
  if (moves < 2) {
    // One that still waits its turn will read the latest row, so a held key builds no queue.
    moves += 1;
    announce("panels");
    await act("show_case", () => parameters() ?? {});
    moves -= 1;
  }
  announce("panels");
}

/** @param {number} row */
const goTo = (row) => showCase({ row: Math.min(Math.max(row, 1), rows) });

/** @param {Case} found */
function verdict({ heldOut, truth }) {
  const node = state.nodes.get(heldOut ?? "");
  if (!node) return null;
  if (!truth) return hint(`This row does not show ${labelOf(node.name)}.`);
  const value = truth.state === null ? written(truth.value, 6) : node.shown[truth.state];
  const fact = [`${labelOf(node.name)} is really `, element("strong", {}, value), "."];
  if (truth.state === null || !caseOnShow() || freshness() !== "current")
    return element("p", { class: "note truth" }, ...fact);
  const chances = node.stateIds.map((id) => beliefs.now.get(id) ?? 0);
  const [own, most] = [chances[truth.state] ?? 0, Math.max(...chances)];
  const rival = `but ${node.shown[chances.indexOf(most)]} ${percent(most)}`;
  const opinion = ` The network gives that ${percent(own)}, ${own < most ? rival : "the most"}.`;
  return element("p", { class: "note truth" }, ...fact, opinion);
}

/** @param {Case} found */
function show(found) {
  const { row, isShown, strays, others, notes } = found;
  const cells = others
    .slice(0, MOST_OTHERS)
    .flatMap(([name, cell]) => [element("dt", {}, name), element("dd", {}, cell)]);
  const offer = element("button", { onclick: () => showCase() }, `Show row ${row}`);
  const isApart = !isShown && !moves && inquiry.isCurrent;
  return [
    isApart && element("p", { class: "line" }, "The findings are not this row's.", offer),
    !isApart && verdict(found),
    ...strays.map((stray) => element("p", { class: "problem" }, `${stray} It is left unobserved.`)),
    ...noted(notes),
    cells.length > 0 && element("h3", {}, "Other columns"),
    element("dl", { class: "assignment" }, ...cells),
    others.length > MOST_OTHERS && hint(`And ${others.length - MOST_OTHERS} more.`),
  ];
}

function stepper() {
  /** @type {(label: string, by: number, key: string) => HTMLElement} */
  const step = (label, by, key) => {
    const isAtEnd = place.row + by < 1 || place.row + by > rows;
    const looks = { title: key, "aria-keyshortcuts": key, "aria-disabled": String(isAtEnd) };
    return element("button", { ...looks, onclick: () => isAtEnd || goTo(place.row + by) }, label);
  };
  const box = element("input", {
    value: typed ?? place.row,
    inputmode: "numeric",
    "aria-label": "Row",
    oninput({ target }) {
      typed = target.value;
    },
    onchange: ({ target }) =>
      goTo(Math.round(Number(target.value.replaceAll(",", ""))) || place.row),
    onkeydown(event) {
      const by = Number(event.key === "ArrowUp") - Number(event.key === "ArrowDown");
      if (by) goTo(place.row + by);
    },
  });
  const total = Number.isFinite(rows) ? `of ${rows.toLocaleString("en")}` : "";
  return element(
    "div",
    { class: "line stepper" },
    step("Previous", -1, "["),
    element("label", {}, "Row", box, total),
    step("Next", 1, "]"),
  );
}

/** @type {import("../panels/parts.js").Panel} */
export const casesView = {
  inquiry,
  draw() {
    const table = tableLine("Step through the rows of a table, each as the findings.");
    if (!parameters()) return [table];
    return [
      table,
      stepper(),
      nodeChooser("Hold out, and compare with the truth", place.heldOut, (heldOut) =>
        showCase({ heldOut }),
      ),
      answerOf(inquiry, show),
      hint("The keys [ and ] step too."),
    ];
  },
};

/** @param {() => boolean} isInSight Whether the panel shows this view. */
export function startCases(isInSight) {
  /** @type {HTMLElement | undefined} */
  let marked;
  on(["beliefs", "marks", "mode", "panels"], () => {
    const found = isInSight() ? caseOnShow() : null;
    const bar = cards.get(found?.heldOut ?? "")?.rows[found?.truth?.state ?? -1]?.button;
    if (bar === marked) return;
    marked?.classList.remove("true");
    bar?.classList.add("true");
    marked = bar;
  });
  onStepKeys(
    "[",
    "]",
    () => isInSight() && reading() !== null,
    (by) => goTo(place.row + by),
  );
}
