/** The pane with each variable's beliefs over time, its findings, and the choice of a step. */

import { beliefs, freshness } from "../beliefs.js";
import { enteredText, enterNumber } from "../continuous/entry.js";
import { byId, element, redraw } from "../dom.js";
import { choose } from "../files.js";
import { isKind } from "../kinds.js";
import { recall, remember } from "../memory.js";
import { exact, percent, within } from "../numbers.js";
import { chooser, nodeLink } from "../panels/parts.js";
import { onStepKeys } from "../step-keys.js";
import { isBuilding, labelOf, nameOf, nodeWithId, on, placeOf, state } from "../store.js";
import { act } from "../sync.js";
import { band, stack, ticks } from "./charts.js";
import { offerSequences } from "./sequences.js";
import { findingAtStep, goTo, step, timeline } from "./step.js";

/** @import { Variable } from "../types.js" */

const LANE_HEIGHT = 46; // as styles/dynamic.css has it
const [BESIDE_THE_CHART, ROOM_FOR_A_WORD] = [280, 26]; // pixels
const MOST_AXIS_LABELS = 10;
const N_COLOURS = 8;

let scrolled = 0; // kept here, since reading it would force a layout at each click

/** What is being typed in one of the pane's boxes, which outlives a redraw and a reload. */
let typed = recall("timeline", /** @type {{key: string, text: string} | null} */ (null));
/** @type {typeof typed} */
let sent = null;

/** @param {typeof typed} now */
function keep(now) {
  typed = now;
  remember("timeline", now);
}

/**
 * A box whose text is sent at Enter, or when it is left. Escape puts the old text back.
 * @param {string} key
 * @param {string} stored
 * @param {(text: string) => Promise<unknown>} send
 * @param {import("../dom.js").Attributes} attributes
 */
function box(key, stored, send, attributes) {
  async function finish() {
    const own = typed;
    if (own?.key !== key || own === sent) return;
    sent = own;
    await send(own.text);
    if (typed === own) keep(null);
    draw();
  }
  return element("input", {
    ...attributes,
    value: typed?.key === key ? typed.text : stored,
    autocomplete: "off",
    oninput: ({ target }) => keep({ key, text: target.value }),
    onblur: finish,
    onkeydown(event) {
      if (event.key === "Enter") finish();
      if (event.key !== "Escape") return;
      keep(null);
      draw();
    },
  });
}

/** Whether each step has room for its finding's text. */
const isWorded = () => innerWidth - BESIDE_THE_CHART >= ROOM_FOR_A_WORD * timeline().steps;

/** @param {number} place */
const colour = (place) => `background:var(--state-${place % N_COLOURS})`;

/** @type {(outline: string, style: string) => HTMLElement} */
const layer = (outline, style) =>
  element("div", { style: `clip-path:polygon(${outline});${style}` });

/** The control for the finding at the step on show. @param {Variable} node */
function findingControl(node) {
  const at = step();
  const label = `${labelOf(node.name)}${node.isStatic ? ", at every step" : ` at step ${at}`}`;
  const finding = findingAtStep(node.name);
  const looks = { "aria-label": label, disabled: finding?.kind === "do" };
  if (node.role === "number") {
    const send = (/** @type {string} */ text) => enterNumber(node.id, text, "observed");
    const more = { ...looks, inputmode: "decimal", placeholder: "unknown" };
    return box(`${node.id} ${at}`, enteredText(node), send, more);
  }
  const onchange = (/** @type {{target: HTMLSelectElement}} */ { target }) => {
    const stateId = node.stateIds[target.selectedIndex - 1];
    if (!stateId) return act("retract_at", () => ({ name: nameOf(node.id), step: at }));
    return act("toggle_at", () => ({ ...placeOf(node.id, stateId), kind: "observed", step: at }));
  };
  const options = node.shown.map((text, place) =>
    element("option", { selected: finding?.state === place }, text),
  );
  const list = { ...looks, class: !finding && "unknown", onchange };
  return element("select", list, element("option", {}, "unknown"), ...options);
}

/** @param {Variable} node */
function findingMarks({ name, shown }) {
  const [finding, { steps }] = [state.findings.get(name), timeline()];
  if (!finding) return [];
  const { series } = finding;
  if (!series) {
    // It holds at every step.
    const text = shown[finding.state ?? -1] ?? exact(finding.value ?? 0);
    const style = "left:0;width:100%";
    return [element("span", { style }, finding.kind === "do" ? `do(${text})` : text)];
  }
  if (!isWorded()) return [layer(ticks(series, steps), "")];
  return series.map((cell, i) => {
    const text = cell === null ? null : (shown[cell] ?? exact(cell));
    const style = `left:${(100 * i) / steps}%;width:${100 / steps}%`;
    return text !== null && element("span", { style, title: text }, text);
  });
}

/**
 * @param {Variable} node
 * @param {number[][]} rows By step.
 */
function plotted({ role, shown }, rows) {
  if (!rows.length) return { layers: [], legend: [] };
  if (role === "number") {
    const { outline, line, low, high } = band(rows);
    const range = `${within(low, 10 * (high - low))} to ${within(high, 10 * (high - low))}`;
    const layers = [
      layer(outline, "background:var(--bar)"),
      layer(line, "background:var(--accent)"),
    ];
    return { layers, legend: [element("span", {}, `mean ± 2 sd, ${range}`)] };
  }
  const legend = shown.map((label, place) => {
    const title = `${label}: ${percent(rows[step()]?.[place] ?? 0)}`;
    return element("span", { title }, element("i", { style: colour(place) }), label);
  });
  return { layers: stack(rows).map((outline, place) => layer(outline, colour(place))), legend };
}

/**
 * @param {Variable} node
 * @param {number[][]} rows
 */
function lane(node, rows) {
  const { layers, legend } = plotted(node, rows);
  /** @param {MouseEvent & {currentTarget: HTMLElement}} event */
  const onclick = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    goTo(Math.floor(((clientX - left) / width) * timeline().steps));
  };
  return element(
    "div",
    {
      class: `lane of-${node.role}${node.id === state.selected ? " selected" : ""}`,
      "data-name": node.name,
    },
    element(
      "div",
      { class: "names" },
      nodeLink(node.name),
      element("div", { class: "legend" }, ...legend),
    ),
    element(
      "div",
      { class: "course", onclick },
      element("div", { class: "chart" }, ...layers),
      element("div", { class: "seen" }, ...findingMarks(node)),
    ),
    findingControl(node),
  );
}

/** Only the lanes in sight are drawn, and those that Tab would come to next. */
function lanes() {
  const [top, series] = [scrolled, new Map(beliefs.answer?.series)];
  const [first, last] = [top / LANE_HEIGHT - 2, (top + 0.3 * innerHeight) / LANE_HEIGHT + 1];
  const focused = document.activeElement?.closest(".lane")?.getAttribute("data-name");
  return state.network.nodes.map((node, place) => {
    const isShown = (place > first && place < last) || node.name === focused;
    return isShown ? lane(node, series.get(node.name) ?? []) : element("div", { class: "unlit" });
  });
}

const scroller = () => byId("timeline").querySelector(".lanes");

function axis() {
  const { steps, labels } = timeline();
  const most = (labels.some((label) => label.length > 4) ? 0.5 : 1) * (innerWidth < 860 ? 0.4 : 1);
  const stride =
    [1, 2, 5, 10, 20, 50, 100, 200, 500].find((n) => steps / n <= MOST_AXIS_LABELS * most) ?? 1;
  const marks = Array.from({ length: Math.ceil(steps / stride) }, (_, i) => i * stride).map((i) =>
    element("span", { style: `left:${(100 * (i + 0.5)) / steps}%` }, labels[i] || String(i)),
  );
  const slider = element("input", {
    type: "range",
    max: steps - 1,
    value: step(),
    "aria-label": "Step on show",
    oninput: ({ target }) => goTo(Number(target.value)),
  });
  return element(
    "div",
    { class: "lane axis" },
    element("span"),
    element("div", { class: "course" }, slider, ...marks),
    element("span", { class: "hint" }, "Finding here"),
  );
}

function heading() {
  const { steps, filtering, labels } = timeline();
  /** @type {(label: string, text: string, to: number) => HTMLElement} */
  const mover = (label, text, to) =>
    element("button", { "aria-label": label, title: label, onclick: () => goTo(to) }, text);
  const setSteps = (/** @type {string} */ text) => act("set_steps", { steps: Number(text) });
  return element(
    "div",
    { class: "table-heading" },
    element(
      "div",
      { class: "group" },
      mover("Earlier step", "‹", step() - 1),
      mover("Later step", "›", step() + 1),
    ),
    element("h2", {}, `Step ${step()}`, labels[step()] ? `, time ${labels[step()]}` : ""),
    element(
      "label",
      { class: "field" },
      "Steps",
      box("steps", String(steps), setSteps, { class: "steps", inputmode: "numeric" }),
    ),
    chooser(
      "Given",
      [
        ["", "all findings (smoothing)"],
        ["filtering", "those so far (filtering)"],
      ],
      filtering ? "filtering" : "",
      (value) => act("set_filtering", { filtering: Boolean(value) }),
    ),
    element("button", { onclick: () => choose(offerSequences) }, "Load a table…"),
  );
}

function draw() {
  const pane = byId("timeline");
  byId("step-on-show").textContent = `The cards show step ${step()}`;
  if (!isKind("dynamic") || isBuilding()) {
    scrolled = 0;
    return pane.replaceChildren();
  }
  const { steps } = timeline();
  pane.style.setProperty("--steps", String(steps));
  pane.style.setProperty("--step", String(step()));
  pane.classList.toggle("worded", isWorded());
  pane.dataset.freshness = freshness();
  redraw(pane, [heading(), axis(), element("div", { class: "lanes", tabindex: -1 }, ...lanes())]);
}

let followed = state.selected;

/** Bring a node's lane into sight when its card is selected. */
function follow() {
  const node = state.selected !== followed && nodeWithId(state.selected);
  followed = state.selected;
  if (node)
    scroller()?.children[state.network.nodes.indexOf(node)]?.scrollIntoView({ block: "nearest" });
}

export function startTimeline() {
  on(["beliefs", "marks", "mode"], draw);
  on(["marks"], follow);
  const onScroll = () => {
    scrolled = scroller()?.scrollTop ?? 0;
    draw();
  };
  byId("timeline").addEventListener("scroll", onScroll, true);
  addEventListener("resize", draw);
  onStepKeys(
    ",",
    ".",
    () => isKind("dynamic"),
    (by) => goTo(step() + by),
  );
}
