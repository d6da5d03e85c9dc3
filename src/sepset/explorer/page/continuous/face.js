/** A number's card: its mean, its density, and its central 95%. */

import { beliefs } from "../beliefs.js";
import { element } from "../dom.js";
import { span, write } from "../graph/cards.js";
import { exact, within } from "../numbers.js";
import { isBuilding } from "../store.js";
import { openEntry } from "./entry.js";

/** @import { Face } from "../graph/cards.js" */
/** @import { Variable } from "../types.js" */

/**
 * @typedef {object} Summary Null stands for what is too large for a float.
 * @property {number | null} mean
 * @property {number | null} sd
 * @property {number} [low]
 * @property {number} [high]
 * @property {[number, number]} [ends]
 * @property {number[]} [heights] From 0 to 1, over equal steps between the ends.
 * @property {Plot} [plot] What to draw where no density is known.
 *
 * @typedef {{outline: string, from: number, to: number, mark?: number}} Plot A polygon, with the
 *   stretch to stress and the place of a line, as shares of the width.
 */

/**
 * @param {Summary} summary
 * @returns {Plot | undefined}
 */
function densityPlot({ heights, ends: [first, last] = [0, 1], low = 0, high = 0, mean }) {
  if (!heights) return undefined;
  const share = (/** @type {number} */ x) => (x - first) / (last - first);
  const points = heights.map(
    (height, i) =>
      `${((100 * i + 50) / heights.length).toFixed(1)}% ${Math.round(97 - 95 * height)}%`,
  );
  const outline = `0 100%,0 97%,${points},100% 97%,100% 100%`;
  return { outline, from: share(low), to: share(high), mark: share(mean ?? 0) };
}

/**
 * @param {Summary} now
 * @param {Summary | undefined} before
 */
function changeOf({ mean, sd }, before) {
  if (mean === null || !sd || typeof before?.mean !== "number") return "";
  const size = within(Math.abs(mean - before.mean), sd);
  return Number(size) ? `${mean > before.mean ? "▲" : "▼"}${size}` : "";
}

/**
 * @param {Variable} node
 * @returns {Face}
 */
export function numberFace({ id }) {
  const [change, mean, plot] = [span("change"), span("percent mean"), span("plot")];
  const [measure, spread] = [span("label"), span("percent spread")];
  /** A number that is typed at the card goes straight into its box. @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (isBuilding() || event.ctrlKey || event.metaKey || !/^[\d-]$/.test(event.key)) return;
    event.stopPropagation();
    openEntry(id, false, "");
  };
  const button = element(
    "button",
    { class: "face", tabindex: -1, title: "Type a number", onkeydown },
    element("span", { class: "reading" }, span("label", "mean"), change, mean),
    plot,
    element("span", { class: "reading" }, measure, spread),
  );
  /** @type {Summary | undefined} */
  let shown;
  function show() {
    /** @type {Summary | undefined} */
    const now = beliefs.details.get(id);
    if (!now || now === shown) return;
    shown = now;
    const { sd, low, high } = now;
    const text = (/** @type {number | null} */ x) =>
      x === null ? "too large" : within(x, sd ?? 0);
    button.classList.toggle("sure", sd === 0);
    write(mean, sd === 0 ? exact(now.mean ?? 0) : text(now.mean));
    write(change, changeOf(now, beliefs.detailsBefore.get(id)));
    const hasInterval = low !== undefined && high !== undefined;
    write(measure, hasInterval ? "95%" : "sd");
    const end = (/** @type {number} */ x) =>
      within(x, Math.min(sd ?? Infinity, Number(high) - Number(low)));
    write(spread, hasInterval ? `${end(low)} to ${end(high)}` : text(sd));
    const { outline, from = 0, to = 0, mark = -1 } = now.plot ?? densityPlot(now) ?? {};
    const marks = `--from:${100 * from}%;--to:${100 * to}%;--mean:${100 * mark}%`;
    plot.style.cssText = outline ? `clip-path:polygon(${outline});${marks}` : "visibility:hidden";
  }
  return { parts: [button], rows: [], show, press: (isForced) => openEntry(id, isForced) };
}
