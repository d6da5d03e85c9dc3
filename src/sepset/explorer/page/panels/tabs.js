/** The side panel: the editor in Build mode, and in Ask mode the one that its tabs choose. */

import { freshness } from "../beliefs.js";
import { byId, element, redraw } from "../dom.js";
import { recall, remember } from "../memory.js";
import { announce, isBuilding, on, select, state } from "../store.js";
import { editorPanel } from "./editor.js";
import { explanationsPanel } from "./explanations.js";
import { nodePanel } from "./node.js";
import { informationPanel, sensitivityPanel } from "./targets.js";
import { trailPanel } from "./trail.js";

/** @import { Panel } from "./parts.js" */

const PANELS = new Map([
  ["Node", nodePanel],
  ["Explain", explanationsPanel],
  ["Observe next", informationPanel],
  ["Sensitivity", sensitivityPanel],
  ["Trail", trailPanel],
]);

let chosen = recall("panel", "Node");

/** The titles of the panels that apply to the model that is open. */
const titlesOnShow = () =>
  [...PANELS].filter(([, panel]) => panel.applies?.() ?? true).map(([title]) => title);

const chosenTitle = () => (titlesOnShow().includes(chosen) ? chosen : "Node");
const current = () => (isBuilding() ? editorPanel : (PANELS.get(chosenTitle()) ?? nodePanel));

/**
 * @param {string} title
 * @param {Panel} panel
 */
export const addPanel = (title, panel) => PANELS.set(title, panel);

/** @param {string} title */
export function showPanel(title) {
  chosen = title;
  remember("panel", title);
  current().open?.();
  announce("panels");
}

/** The user has chosen a node in the graph. @param {number} id */
export function pick(id) {
  current().pick?.(id);
  select(id);
}

function drawTabs() {
  const titles = titlesOnShow();
  const tabs = titles.map((title, place) => {
    const isChosen = title === chosenTitle();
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
  redraw(byId("tabs"), tabs.length > 1 ? tabs : []);
}

/** Only the panel in sight asks its question. */
function draw() {
  const [panel, title] = [current(), isBuilding() ? "Editor" : chosenTitle()];
  drawTabs();
  byId("panel").ariaLabel = title;
  byId("panel").ariaBusy = String(Boolean(panel.inquiry?.isBusy));
  redraw(byId("panel"), [element("div", { "data-key": title }, ...panel.draw())]);
  // The bars are painted first: a panel's question would only slow theirs.
  if (freshness() !== "waiting")
    requestAnimationFrame(() => setTimeout(() => current().inquiry?.refresh()));
  const trail = panel.trail?.() ?? null;
  if (trail === state.trail) return;
  state.trail = trail;
  announce("marks");
}

export function startTabs() {
  on(["beliefs", "marks", "mode", "panels"], draw);
  on(["view"], () => {
    // New findings are drawn with their beliefs. A frame before that would only delay those.
    if (isBuilding() || freshness() !== "waiting") draw();
    else byId("panel").ariaBusy = "true";
  });
}
