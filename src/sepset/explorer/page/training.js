/** Fitting or learning from a table: the choice, the progress, and cancelling. */

import { Dialog } from "./dialogs.js";
import { byId, find } from "./dom.js";
import { clearNotices, messageOf, notify } from "./notices.js";
import { act, send, state } from "./store.js";

const POLL_MILLISECONDS = 150;

const dialog = new Dialog("data-dialog");
const bar = find("progress", HTMLProgressElement, dialog.box);
/** @type {File | undefined} */
let table;

/** @param {File} file */
export function offerTraining(file) {
  if (!bar.hidden) return;
  table = file;
  for (const choice of dialog.form.querySelectorAll("[name=task]")) {
    if (!(choice instanceof HTMLInputElement)) continue;
    choice.disabled = choice.value !== "learn" && !state.nodes.size;
    choice.checked = choice.value === "learn";
  }
  show(file.name);
}

/** @param {string} name */
function show(name) {
  byId("data-heading").textContent = `Learn from ${name}`;
  dialog.open();
}

/** @param {boolean} isRunning */
function showRunning(isRunning) {
  bar.hidden = !isRunning;
  bar.removeAttribute("value");
  find(".hint", HTMLElement, dialog.box).hidden = !isRunning;
  find("fieldset", HTMLFieldSetElement, dialog.box).disabled = isRunning;
  find(".primary", HTMLButtonElement, dialog.box).disabled = isRunning || !table;
  if (isRunning) find("[data-closes]", HTMLElement, dialog.box).focus();
}

/** Follow a job to its end. @param {Promise<unknown>} started */
async function follow(started) {
  showRunning(true);
  try {
    await started;
    while (state.view?.job?.status === "running") {
      if (state.view.job.share) bar.value = state.view.job.share;
      await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
      await send("look");
    }
  } finally {
    showRunning(false);
  }
  const { status, messages = [] } = state.view?.job ?? {};
  if (status === "failed") throw new Error(messages.join(" "));
  if (status !== "done") return notify("Cancelled. The network is as it was.");
  for (const message of messages) notify(message);
}

/** After the first view has come, since a job may have outlived the page. */
export function startTraining() {
  dialog.onSubmit((values) => {
    const missing = String(values.get("missing"))
      .split(",")
      .map((label) => label.trim())
      .filter(Boolean);
    clearNotices();
    return follow(send("train", { task: values.get("task"), name: table?.name, missing }, table));
  });
  dialog.box.onclose = () => bar.hidden || act("cancel");
  if (state.view?.job?.status !== "running") return;
  show(state.view.job.name);
  follow(Promise.resolve()).then(
    () => dialog.box.close(),
    (error) => dialog.complain(messageOf(error)),
  );
}
