/** This tab's table of data, which the server holds, and the choices about how it is read. */

import { find } from "./dom.js";
import { recall, remember } from "./memory.js";
import { act } from "./sync.js";

/** @import { Dialog } from "./dialogs.js" */
/** @typedef {[name: string, reading: string, text: string]} Decision */

const FILE_OPTIONS = ["delimiter", "decimal", "encoding", "sheet"];

/** The dialogs' fields, and the columns that the user has decided on. */
export let choices = recall("learning", {
  fields: /** @type {Record<string, string>} */ ({}),
  columns: /** @type {Decision[]} */ ([]),
});
export let uploads = 0;

/** @param {Partial<typeof choices>} change */
export function changeChoices(change) {
  choices = { ...choices, ...change };
  remember("learning", choices);
}

/** @param {string} text */
const gapLabels = (text) =>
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

/** Make it this tab's table. Says whether that was done. @param {File} file */
export async function holdTable(file) {
  if (!(await act("hold_table", { name: file.name }, file))) return false;
  uploads += 1;
  changeChoices({ fields: {}, columns: [] });
  return true;
}

/**
 * Give a dialog the fields about gaps and about the file, and keep all its fields among the choices.
 * @param {Dialog} dialog
 * @param {(isAboutTheFile: boolean) => unknown} changed
 */
export function addReadingFields({ form }, changed) {
  const fields = find("#reading-fields", HTMLTemplateElement).content.cloneNode(true);
  find("[data-reading-fields]", HTMLElement, form).replaceWith(fields);
  form.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.name)) return;
    const fields = { ...choices.fields, [target.name]: target.value };
    if (target.type === "checkbox" && !target.checked) delete fields[target.name];
    changeChoices({ fields });
    changed(FILE_OPTIONS.includes(target.name));
  });
}

/** Set a dialog's fields to the choices. @param {Dialog} dialog */
export function fillFields({ form }) {
  for (const field of form.querySelectorAll("input[name]")) {
    if (!(field instanceof HTMLInputElement)) continue;
    const value = choices.fields[field.name];
    if (field.type === "text" || field.type === "number") field.value = value ?? field.defaultValue;
    else field.checked = value === undefined ? field.defaultChecked : field.value === value;
  }
}
