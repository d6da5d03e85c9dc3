/** The dialog that takes one sequence of a table as the findings. */

import { Dialog } from "../dialogs.js";
import { byId, redraw } from "../dom.js";
import { Inquiry } from "../inquiry.js";
import { gapLabels, holdTable, showLearningDialog, uploads } from "../learning/dialog.js";
import { clearNotices } from "../notices.js";
import { answerOf, chooser, hint } from "../panels/parts.js";
import { setMode, state } from "../store.js";
import { send } from "../sync.js";

/** @typedef {{columns: string[], keys: [key: string, rows: number][], all: number}} Sequences */

const dialog = new Dialog("sequence-dialog");
/** Each is empty where there is no such column, or no choice yet. */
const chosen = { sequence: "", time: "", key: "" };

/** @type {Inquiry<Sequences>} */
const inquiry = new Inquiry(
  "sequences",
  () => (dialog.box.open ? { sequence: chosen.sequence || null } : null),
  { subject: () => uploads, taken: draw },
);

/** @param {Sequences} found */
const keyIn = ({ keys }) => (keys.find(([key]) => key === chosen.key) ?? keys[0])?.[0] ?? null;

/** @param {Partial<typeof chosen>} change */
function choose(change) {
  Object.assign(chosen, change);
  dialog.complain("");
  draw();
}

/** @param {Sequences} found */
function choices(found) {
  /** @type {(none: string) => [string, string][]} */
  const columns = (none) => [
    ["", none],
    ...found.columns.map((name) => /** @type {[string, string]} */ ([name, name])),
  ];
  /** @type {[string, string][]} */
  const keys = found.keys.map(([key, rows]) => [
    key,
    `${key} (${rows} row${rows === 1 ? "" : "s"})`,
  ]);
  return [
    chooser("Times", columns("none: the rows are in order"), chosen.time, (time) =>
      choose({ time }),
    ),
    chooser("Sequences", columns("none: there is only one"), chosen.sequence, (sequence) =>
      choose({ sequence }),
    ),
    keys.length > 0 &&
      chooser("The sequence to load", keys, keyIn(found), (key) => choose({ key })),
    found.all > keys.length && hint(`These are the first ${keys.length} of ${found.all}.`),
  ];
}

function draw() {
  byId("sequence-choices").ariaBusy = String(inquiry.isBusy);
  redraw(byId("sequence-choices"), [answerOf(inquiry, choices)]);
  inquiry.refresh();
}

/** @param {File} file */
export async function offerSequences(file) {
  if (!(await holdTable(file))) return;
  const kept = { ...chosen };
  inquiry.answer = null;
  byId("sequence-heading").textContent = `Findings from ${state.view?.table}`;
  dialog.open();
  choose({ sequence: "", time: "", key: "" });
  await inquiry.refresh();
  const { answer } = /** @type {Inquiry<Sequences>} */ (inquiry);
  const columns = answer && "columns" in answer ? answer.columns : [];
  // The last choices hold for a table that has those columns, as when another sequence is wanted.
  if ([kept.sequence, kept.time].every((name) => !name || columns.includes(name))) choose(kept);
}

/** @param {FormData} values */
async function load(values) {
  await inquiry.refresh();
  const { answer } = inquiry;
  if (!answer || answer instanceof Error) throw new Error("Put the problem above right first.");
  clearNotices();
  const { sequence, time } = chosen;
  await send("load_sequence", {
    sequence: sequence || null,
    time: time || null,
    key: keyIn(answer),
    missing: gapLabels(String(values.get("missing"))),
    strays_are_gaps: values.has("strays"),
  });
  setMode("ask");
}

export function startSequences() {
  dialog.onSubmit(load);
  byId("learn-instead").onclick = () => {
    dialog.box.close();
    showLearningDialog();
  };
}
