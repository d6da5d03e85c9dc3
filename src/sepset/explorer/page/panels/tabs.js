/** Choosing a panel. Only the one in sight asks questions. */

import { byId, element, redraw } from "../dom.js";
import { recall, remember } from "../memory.js";
import { on, select } from "../store.js";
import { explanationsPanel } from "./explanations.js";
import { nodePanel } from "./node.js";
import { panelEvents } from "./parts.js";
import { informationPanel, sensitivityPanel } from "./targets.js";
import { trailPanel } from "./trail.js";

const PANELS = new Map([
  ["Node", nodePanel],
  ["Explain", explanationsPanel],
  ["Observe next", informationPanel],
  ["Sensitivity", sensitivityPanel],
  ["Trail", trailPanel],
]);

let chosen = recall("panel", "Node");
const current = () => PANELS.get(chosen) ?? nodePanel;

/** @param {string} title */
export function showPanel(title) {
  current().leave?.();
  chosen = title;
  remember("panel", title);
  current().ask();
}

/** The user has chosen a node in the graph. @param {string} name */
export function pick(name) {
  select(name);
  current().pick?.(name);
}

function draw() {
  const titles = [...PANELS.keys()];
  const tabs = titles.map((title, place) => {
    const isChosen = title === chosen;
    const onkeydown = (/** @type {KeyboardEvent} */ { key }) => {
      const step = Number(key === "ArrowRight") - Number(key === "ArrowLeft");
      if (!step) return;
      const next = (place + step + titles.length) % titles.length;
      showPanel(titles[next] ?? title);
      byId(`tab-${next}`).focus();
    };
    const looks = { id: `tab-${place}`, role: "tab", "aria-selected": String(isChosen) };
    const onclick = () => showPanel(title);
    return element("button", { ...looks, tabindex: isChosen ? 0 : -1, onclick, onkeydown }, title);
  });
  redraw(byId("tabs"), tabs);
  byId("panel").setAttribute("aria-labelledby", `tab-${titles.indexOf(chosen)}`);
  byId("panel").ariaBusy = String(current().isBusy());
  redraw(byId("panel"), [element("div", { "data-key": chosen }, ...current().draw())]);
}

export function startTabs() {
  panelEvents.addEventListener("change", draw);
  // The bars are painted first: a panel's question would only slow theirs.
  on(["beliefs"], () => requestAnimationFrame(() => setTimeout(() => current().ask())));
  on(["marks"], () => current() === nodePanel && nodePanel.ask());
}
