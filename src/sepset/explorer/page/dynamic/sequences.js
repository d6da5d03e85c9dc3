/** The dialog that takes one sequence of a table as the findings. */

import { Dialog } from "../dialogs.js";
import { byId, redraw } from "../dom.js";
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
import { showLearningDialog } from "../learning/dialog.js";
import { clearNotices } from "../notices.js";
import { counted } from "../numbers.js";
import { answerOf, chooser, hint } from "../panels/parts.js";
import { setMode, state } from "../store.js";
import { send } from "../sync.js";

/** @typedef {{columns: string[], keys: [key: string, rows: number][], all: number}} Sequences */

const dialog = new Dialog("sequence-dialog");
let chosenKey = "";

/** Only what the lists depend on, so that typing a gap label does not read the file again. */
function reading() {
  const { file, columns } = plan();
  return { file, columns: columns.filter(([, how]) => how === "sequence") };
}

/** @type {Inquiry<Sequences>} */
const inquiry = new Inquiry("sequences", () => (dialog.box.open ? { reading: reading() } : null), {
  subject: () => uploads,
  taken: draw,
});

/** @param {Sequences} found */
const keyIn = ({ keys }) => (keys.find(([key]) => key === chosenKey) ?? keys[0])?.[0] ?? null;

function changed() {
  dialog.complain("");
  draw();
}

/**
 * @param {string} label
 * @param {"time" | "sequence"} purpose
 * @param {string} none
 * @param {string[]} columns
 */
function columnChooser(label, purpose, none, columns) {
  const names = columns.map((name) => /** @type {[string, string]} */ ([name, name]));
  const chosen = choices.columns.find(([, how]) => how === purpose)?.[0] ?? "";
  return chooser(label, [["", none], ...names], chosen, (name) => {
    const others = choices.columns.filter(([each, how]) => each !== name && how !== purpose);
    changeChoices({ columns: name ? [...others, [name, purpose, ""]] : others });
    changed();
  });
}

/** @param {Sequences} found */
function choosers(found) {
  /** @type {[string, string][]} */
  const keys = found.keys.map(([key, rows]) => [key, `${key} (${counted(rows, "row")})`]);
  const choose = (/** @type {string} */ key) => {
    chosenKey = key;
    changed();
  };
  return [
    columnChooser("Times", "time", "none: the rows are in order", found.columns),
    columnChooser("Sequences", "sequence", "none: there is only one", found.columns),
    keys.length > 0 && chooser("The sequence to load", keys, keyIn(found), choose),
    found.all > keys.length && hint(`These are the first ${keys.length} of ${found.all}.`),
  ];
}

function draw() {
  byId("sequence-choices").ariaBusy = String(inquiry.isBusy);
  redraw(byId("sequence-choices"), [answerOf(inquiry, choosers)]);
  inquiry.refresh();
}

/** @param {File} file */
export async function offerSequences(file) {
  const [last, isSameFile] = [choices, state.view?.table === file.name];
  if (!(await holdTable(file))) return;
  if (isSameFile) changeChoices({ fields: last.fields });
  inquiry.answer = null;
  byId("sequence-heading").textContent = `Findings from ${state.view?.table}`;
  fillFields(dialog);
  dialog.open();
  draw();
  await inquiry.refresh();
  const { answer } = /** @type {Inquiry<Sequences>} */ (inquiry);
  const columns = answer && "columns" in answer ? answer.columns : [];
  // The last choices hold for a table that has those columns, as when another sequence is wanted.
  const kept = last.columns.filter(([, how]) => how === "sequence" || how === "time");
  if (kept.every(([name]) => columns.includes(name))) changeChoices({ columns: kept });
  draw();
}

async function load() {
  await inquiry.refresh();
  const { answer } = inquiry;
  if (!answer || answer instanceof Error) throw new Error("Put the problem above right first.");
  clearNotices();
  await send("load_sequence", { reading: plan(), key: keyIn(answer) });
  setMode("ask");
}

export function startSequences() {
  addReadingFields(dialog, (isAboutTheFile) => {
    if (isAboutTheFile) changeChoices({ columns: [] }); // it may have others now
    changed();
  });
  dialog.onSubmit(load);
  byId("learn-instead").onclick = () => {
    dialog.box.close();
    showLearningDialog();
  };
}
