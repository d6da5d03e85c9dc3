/** Starting, opening, saving and exporting. */

import { Dialog } from "./dialogs.js";
import { byId, element, find } from "./dom.js";
import { kind as modelKind } from "./kinds.js";
import { offerLearning } from "./learning/dialog.js";
import { clearNotices, notify } from "./notices.js";
import { call } from "./server.js";
import { labelOf, state } from "./store.js";
import { act, inTurn, send } from "./sync.js";

const TABLES = "csv tsv tab txt parquet pq xls ods sav zsav dta arff cas dat".split(" ");
/** Other extensions of the formats that the dialog lists. @type {Record<string, string>} */
const SYNONYMS = { ".xml": ".xmlbif", ".bifxml": ".xmlbif", ".dnet": ".dne" };

/** Whether it holds cases. Only its sheets tell that of a workbook. @param {File} file */
async function isTable(file) {
  const extension = file.name.toLowerCase().replace(/\.gz$/, "").split(".").at(-1) ?? "";
  if (extension !== "xlsx") return TABLES.includes(extension);
  // Whatever is wrong with the file comes up again, and is shown, when it is opened.
  return call("ask/is_table", { name: file.name }, { upload: file }).catch(() => false);
}

/** @param {File} file */
async function open(file) {
  if (await isTable(file)) (modelKind().takeTable ?? offerLearning)(file);
  else await act("open", { name: file.name }, file);
}

/** @param {(file: File) => void} take */
export function choose(take) {
  const chooser = find("#chooser", HTMLInputElement);
  chooser.value = "";
  chooser.onchange = () => chooser.files?.[0] && take(chooser.files[0]);
  chooser.click();
}

/**
 * Keep a dialog's file name and format in step: an extension that is typed chooses the format.
 * @param {Dialog} dialog
 * @returns {() => string} The file's whole name.
 */
function joinNameAndFormat(dialog) {
  const [box, list] = [dialog.field("stem"), find("select", HTMLSelectElement, dialog.form)];
  const typed = () => {
    const [, stem = "", extension = ""] = box.value.trim().match(/^(.*?)(\.\w+)(\.gz)?$/i) ?? [];
    const format = SYNONYMS[extension.toLowerCase()] ?? extension.toLowerCase();
    return [...list.options].some(({ value }) => value === format) ? { stem, format } : null;
  };
  box.oninput = () => {
    list.value = typed()?.format ?? list.value;
  };
  list.onchange = () => {
    box.value = typed()?.stem ?? box.value;
  };
  return () => box.value.trim() + (typed() ? "" : list.value);
}

/**
 * @param {string} name
 * @param {string} base64
 */
export function download(name, base64) {
  const href = URL.createObjectURL(
    new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]),
  );
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * A dialog that ends in a download.
 * @param {"save" | "export"} kind
 * @param {(values: FormData) => object} options
 */
function offerDownload(kind, options) {
  const dialog = new Dialog(`${kind}-dialog`);
  const fileName = joinNameAndFormat(dialog);
  byId(kind).onclick = () => {
    dialog.field("stem").value = state.network.name;
    dialog.field("stem").dispatchEvent(new Event("input"));
    dialog.open();
  };
  dialog.onSubmit(async (values) => {
    const name = fileName();
    clearNotices();
    download(name, await inTurn(() => call(`ask/${kind}`, { name, ...options(values) })));
    const unfinished = state.view?.unfinished.map(labelOf).join(", ");
    if (unfinished) notify(`Unfinished rows of ${unfinished} are not in the file.`, "alert");
    await send("look");
  });
}

function acceptDrops() {
  const { classList } = byId("canvas");
  document.ondragover = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    classList.add("dropping");
  };
  document.ondragleave = () => classList.remove("dropping");
  document.ondrop = (event) => {
    classList.remove("dropping");
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    open(file);
  };
}

export function startFiles() {
  const starts = new Dialog("new-dialog");
  byId("new").onclick = () => starts.open();
  starts.onSubmit(async (_, button) => {
    const example = button?.getAttribute("value");
    await act("fresh", { example: example === "nothing" ? null : example });
  });
  byId("open").onclick = () => choose(open);
  byId("data").onclick = () => choose(offerLearning);
  offerDownload("save", (values) => ({ rename: values.has("rename") }));
  offerDownload("export", (values) => ({
    bars: values.has("bars"),
    trail: state.trail && !state.trail.separated ? state.trail.trail : [],
  }));
  acceptDrops();
}
