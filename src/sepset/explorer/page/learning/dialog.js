/** The dialog for learning from a table: the task, and how the file and each column are read. */

import { Dialog } from "../dialogs.js";
import { byId, element, redraw } from "../dom.js";
import {
  addReadingFields,
  changeChoices,
  choices,
  fillFields,
  holdTable,
  plan,
  uploads,
} from "../held-table.js";
import { Inquiry } from "../inquiry.js";
import { clearNotices } from "../notices.js";
import { answerOf, hint } from "../panels/parts.js";
import { on, state } from "../store.js";
import { send } from "../sync.js";

/**
 * @typedef {{name: string, description: string, isLeftOut: boolean}} Column
 * @typedef {{columns: Column[], readings: string[], problem: string | null, remarks: string[]}} Preview
 */

/** @type {Record<string, string>} */
const READINGS = {
  automatic: "Automatic",
  labels: "A state for each value",
  number: "A number",
  bins: "Bins, so many:",
  edges: "Bins, cut at:",
  weights: "Row weights",
  sequence: "Sequences",
  time: "Times",
  nothing: "Leave out",
};

const dialog = new Dialog("data-dialog");

/** @type {Inquiry<Preview>} */
const preview = new Inquiry("columns", () => (dialog.box.open ? plan() : null), {
  subject: () => [uploads, state.network.revision],
  taken: draw,
});

/** @param {Partial<typeof choices>} change */
function choose(change) {
  changeChoices(change);
  dialog.complain("");
  draw();
}

/**
 * @param {Column} column
 * @param {string[]} readings
 */
function line({ name, description, isLeftOut }, readings) {
  const decision = choices.columns.find(([each, how]) => each === name && readings.includes(how));
  const [, reading = "automatic", text = ""] = decision ?? [];
  /** @type {(reading: string, text: string) => void} */
  const decide = (reading, text) => {
    const others = choices.columns.filter(([each]) => each !== name);
    choose({ columns: reading === "automatic" ? others : [...others, [name, reading, text]] });
  };
  const list = element(
    "select",
    {
      "aria-label": `Read ${name} as`,
      onchange: ({ target }) => decide(target.value, target.value === "bins" ? "5" : ""),
    },
    ...readings.map((value) =>
      element("option", { value, selected: value === reading }, READINGS[value]),
    ),
  );
  const box = element("input", {
    value: text,
    hidden: reading !== "bins" && reading !== "edges",
    placeholder: reading === "edges" && "18; 65",
    "aria-label": `Bins of ${name}`,
    oninput: ({ target }) => decide(reading, target.value),
  });
  return element(
    "tr",
    { class: (isLeftOut || reading === "nothing") && "left-out" },
    element("th", { scope: "row" }, name),
    element("td", {}, element("div", { class: "group" }, list, box)),
    element("td", {}, description),
  );
}

/** @param {Preview} found */
function columnList({ columns, readings, problem, remarks }) {
  const headings = ["Column", "Read as", "Result"].map((text) => element("th", {}, text));
  const table = element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...headings)),
    element("tbody", {}, ...columns.map((column) => line(column, readings))),
  );
  return [
    element("div", { class: "columns" }, table),
    problem && element("p", { class: "problem" }, problem),
    ...remarks.map(hint),
  ];
}

function draw() {
  const { task } = plan();
  const hasSteps = choices.columns.some(([, how]) => how === "sequence" || how === "time");
  byId("keep-numbers").hidden = task === "fit";
  byId("lags").hidden = !(task === "learn" && hasSteps);
  byId("columns").ariaBusy = String(preview.isBusy);
  redraw(byId("columns"), [answerOf(preview, columnList)]);
  preview.refresh();
}

/** Show the dialog for this tab's table, with the choices last made. */
export function showLearningDialog(complaint = "") {
  fillFields(dialog);
  for (const field of dialog.form.querySelectorAll("[name=task][value^=fit]"))
    field.toggleAttribute("disabled", !state.nodes.size);
  byId("data-heading").textContent = `Learn from ${state.view?.table}`;
  dialog.open();
  if (!preview.isCurrent) preview.answer = null; // it may list another table's columns
  draw();
  dialog.complain(complaint);
}

/** @param {File} file */
export async function offerLearning(file) {
  if (await holdTable(file)) showLearningDialog();
}

/** Start with the columns just as the list shows them. */
async function start() {
  await preview.refresh();
  if (!dialog.box.open) return;
  if (preview.answer instanceof Error) throw preview.answer;
  if (preview.answer?.problem) throw new Error("Put the problem above right first.");
  const leftOut = preview.answer?.columns.filter((column) => column.isLeftOut) ?? [];
  const columns = [...choices.columns, ...leftOut.map(({ name }) => [name, "nothing", ""])];
  clearNotices();
  await send("start", { ...plan(), columns });
}

export function startLearningDialog() {
  addReadingFields(dialog, () => choose({}));
  dialog.onSubmit(start);
  on(["view"], draw);
}
