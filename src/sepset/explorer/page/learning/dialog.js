/** The dialog for learning from a table: the task, and how the file and each column are read. */

import { Dialog } from "../dialogs.js";
import { byId, element, redraw } from "../dom.js";
import { Inquiry } from "../inquiry.js";
import { recall, remember } from "../memory.js";
import { clearNotices } from "../notices.js";
import { answerOf, hint } from "../panels/parts.js";
import { on, state } from "../store.js";
import { act, send } from "../sync.js";

/**
 * @typedef {{name: string, description: string, isLeftOut: boolean}} Column
 * @typedef {{columns: Column[], readings: string[], problem: string | null, remarks: string[]}} Preview
 * @typedef {[name: string, reading: string, text: string]} Decision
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
const FILE_OPTIONS = ["delimiter", "decimal", "encoding", "sheet"];

const dialog = new Dialog("data-dialog");
/** The form's fields, and the columns that the user has decided on. The server holds the table. */
let choices = recall("learning", {
  fields: /** @type {Record<string, string>} */ ({}),
  columns: /** @type {Decision[]} */ ([]),
});
export let uploads = 0;

/** @param {string} text */
export const gapLabels = (text) =>
  text
    .split(",")
    .map((label) => label.trim())
    .filter(Boolean);

/** The choices, as the server's `LearningPlan` takes them. */
export function plan() {
  const { fields, columns } = choices;
  const given = FILE_OPTIONS.filter((option) => fields[option]);
  return {
    task: fields.task ?? "learn",
    missing: gapLabels(fields.missing ?? ""),
    strays_are_gaps: "strays" in fields,
    file: Object.fromEntries(given.map((option) => [option, fields[option]])),
    columns,
    numbers: "numbers" in fields,
    lags: Number(fields.lags || 1),
  };
}

/** @type {Inquiry<Preview>} */
const preview = new Inquiry("columns", () => (dialog.box.open ? plan() : null), {
  subject: () => [uploads, state.network.revision],
  taken: draw,
});

/** @param {Partial<typeof choices>} change */
function choose(change) {
  choices = { ...choices, ...change };
  remember("learning", choices);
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

function readForm() {
  const pairs = [...new FormData(dialog.form)].map(([name, value]) => [name, String(value)]);
  choose({ fields: Object.fromEntries(pairs) });
}

/** Show the dialog for this tab's table, with the choices last made. */
export function showLearningDialog(complaint = "") {
  for (const field of dialog.form.querySelectorAll("input[name]")) {
    if (!(field instanceof HTMLInputElement)) continue;
    const value = choices.fields[field.name] ?? (field.name === "task" ? "learn" : "");
    if (field.type === "text") field.value = value;
    else if (field.type === "number") field.value = value || "1";
    else field.checked = field.value === value;
    field.disabled = field.value.startsWith("fit") && field.name === "task" && !state.nodes.size;
  }
  byId("data-heading").textContent = `Learn from ${state.view?.table}`;
  dialog.open();
  draw();
  dialog.complain(complaint);
}

/** Make it this tab's table. Says whether that was done. @param {File} file */
export async function holdTable(file) {
  if (!(await act("hold_table", { name: file.name }, file))) return false;
  uploads += 1;
  preview.answer = null;
  choose({ fields: {}, columns: [] });
  return true;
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
  dialog.form.addEventListener("input", ({ target }) => {
    if (target instanceof HTMLInputElement && target.name) readForm();
  });
  dialog.onSubmit(start);
  on(["view"], draw);
}
