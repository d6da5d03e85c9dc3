/** The rest of the top bar, and the keys that work everywhere. */

import { Dialog } from "./dialogs.js";
import { byId, find } from "./dom.js";
import { addNode } from "./graph/commands.js";
import { introduce } from "./graph/viewport.js";
import { recall, remember } from "./memory.js";
import { clearNotices } from "./notices.js";
import { isBuilding, on, setMode, state } from "./store.js";
import { act } from "./sync.js";
import { finishTyping } from "./typing.js";

function draw() {
  const { canUndo, canRedo, unsaved } = state.view ?? {};
  find("#undo", HTMLButtonElement).disabled = !canUndo;
  find("#redo", HTMLButtonElement).disabled = !canRedo;
  byId("unsaved").hidden = !unsaved;
  byId("name").textContent = state.network.name;
  document.title = `${unsaved ? "• " : ""}${state.network.name} – sepset`;
}

function drawMode() {
  document.body.dataset.mode = state.mode;
  for (const mode of ["ask", "build"]) byId(mode).ariaPressed = String(mode === state.mode);
}

/** A network that is new to this tab opens in Ask mode, unless it is empty. */
function chooseMode() {
  if (recall("lineage", 0) !== state.network.lineage) setMode(state.nodes.size ? "ask" : "build");
  remember("lineage", state.network.lineage);
}

/** @param {"undo" | "redo"} direction */
function travel(direction) {
  finishTyping();
  act(direction, { asking: !isBuilding() });
}

/** Whether a box has text that only its own undo can take back. @param {EventTarget | null} box */
const hasOwnUndo = (box) =>
  box instanceof HTMLInputElement && !box.closest("#table") && box.value !== box.dataset.stored;

/** @param {KeyboardEvent} event */
function buttonFor({ key, ctrlKey, metaKey, shiftKey, target }) {
  const isTyping = target instanceof HTMLInputElement;
  if (!ctrlKey && !metaKey) return isTyping ? undefined : { "/": "search", "?": "help" }[key];
  if (key.toLowerCase() === "s") return "save";
  if (hasOwnUndo(target)) return undefined;
  return { z: shiftKey ? "redo" : "undo", y: "redo" }[key.toLowerCase()];
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  remember("theme", style.colorScheme);
}

/** The dialog for all that can be added, beside a node with states. */
function startAdding() {
  const dialog = new Dialog("add-dialog");
  byId("add-other").onclick = () => dialog.open();
  dialog.onSubmit(async (_, button) => {
    dialog.box.close(); // first, so that the new node's name can have the focus
    const role = /** @type {import("./types.js").Role | "time"} */ (button?.getAttribute("value"));
    await (role === "time" ? act("make_dynamic") : addNode(undefined, role));
  });
}

/** Parts of the page may be only for some kinds of model. */
function drawKind() {
  for (const part of document.querySelectorAll("[data-kinds]"))
    part.toggleAttribute("hidden", !part.getAttribute("data-kinds")?.includes(state.network.kind));
}

export function startToolbar() {
  const help = new Dialog("help-dialog");
  document.documentElement.style.colorScheme = recall("theme", "");
  on(["view"], draw);
  on(["network"], drawKind);
  on(["mode"], drawMode);
  on(["mode"], clearNotices);
  on(["replaced"], chooseMode);
  drawMode();
  byId("ask").onclick = () => setMode("ask");
  byId("build").onclick = () => setMode("build");
  byId("undo").onclick = () => travel("undo");
  byId("redo").onclick = () => travel("redo");
  byId("add-node").onclick = () => addNode();
  startAdding();
  byId("arrange").onclick = async () => (await act("arrange")) && introduce();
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
