/** The rest of the top bar, and the keys that work everywhere. */

import { Dialog } from "./dialogs.js";
import { byId, find } from "./dom.js";
import { addNode } from "./graph/commands.js";
import { fit } from "./graph/viewport.js";
import { recall, remember } from "./memory.js";
import { act, on, state } from "./store.js";

function draw() {
  const { canUndo, canRedo, unsaved } = state.view ?? {};
  find("#undo", HTMLButtonElement).disabled = !canUndo;
  find("#redo", HTMLButtonElement).disabled = !canRedo;
  byId("unsaved").hidden = !unsaved;
  byId("name").textContent = state.network.name;
  document.title = `${unsaved ? "• " : ""}${state.network.name} – sepset`;
}

/** @param {KeyboardEvent} event */
function buttonFor({ key, ctrlKey, metaKey, shiftKey, target }) {
  const isTyping = target instanceof HTMLInputElement;
  if (!ctrlKey && !metaKey) return isTyping ? undefined : { "/": "search", "?": "help" }[key];
  if (key.toLowerCase() === "s") return "save";
  const isUnsent = isTyping && (target.value !== target.defaultValue || "draft" in target.dataset);
  return isUnsent ? undefined : { z: shiftKey ? "redo" : "undo", y: "redo" }[key.toLowerCase()];
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  remember("theme", style.colorScheme);
}

export function startToolbar() {
  const help = new Dialog("help-dialog");
  document.documentElement.style.colorScheme = recall("theme", "");
  on(["view"], draw);
  byId("undo").onclick = () => act("undo");
  byId("redo").onclick = () => act("redo");
  byId("add-node").onclick = () => addNode();
  byId("arrange").onclick = async () => (await act("arrange")) && fit();
  byId("theme").onclick = switchTheme;
  byId("help").onclick = () => help.open();
  document.addEventListener("keydown", (event) => {
    const id = buttonFor(event);
    if (!id || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (id === "search" || id === "save") byId(id).focus(); // which also sends what is being typed
    byId(id).click();
  });
}
