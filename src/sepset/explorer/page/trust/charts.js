/** A target's predictions against the truth: the confusion matrix and the calibration plot. */

import { element } from "../dom.js";
import { counted, percent, rounded } from "../numbers.js";
import { shownState } from "../store.js";

/**
 * @typedef {{state: string, predicted: number, observed: number, rows: number}} Tenth
 * @typedef {{name: string, rows: number, states: string[], confusion: number[][], calibration: Tenth[]}} Scores
 */

const [SMALLEST_DOT, LARGEST_DOT] = [6, 18]; // pixels

/** Each cell is shaded by its share of its line. @param {Scores} scores */
export function confusionMatrix({ name, states, confusion }) {
  const labels = states.map((state) => shownState(name, state));
  const lines = confusion.map((counts, truth) => {
    const total = counts.reduce((sum, count) => sum + count, 0);
    const cells = counts.map((count, guess) => {
      const style = `--share:${(100 * count) / (total || 1)}%`;
      const text = count < 100 ? rounded(count, 3) : Math.round(count).toLocaleString("en");
      return element("td", { class: guess === truth && "right", style }, text);
    });
    return element("tr", {}, element("th", { scope: "row" }, labels[truth]), ...cells);
  });
  const table = element(
    "table",
    {},
    element(
      "tr",
      { class: "axes" },
      element("th", { rowspan: 2 }, "True"),
      element("th", { colspan: labels.length }, "Predicted"),
    ),
    element("tr", {}, ...labels.map((label) => element("th", { scope: "col" }, label))),
    ...lines,
  );
  const looks = { class: "confusion", role: "group", "aria-label": "Confusion", tabindex: 0 };
  return element("div", looks, table);
}

/** A dot for each tenth of probability, whose area grows with its rows. @param {Tenth[]} tenths */
export function calibrationPlot(tenths) {
  const most = Math.max(...tenths.map(({ rows }) => rows));
  const dots = tenths.map(({ predicted, observed, rows }) => {
    const size = SMALLEST_DOT + (LARGEST_DOT - SMALLEST_DOT) * Math.sqrt(rows / most);
    const style = `left:${100 * predicted}%;bottom:${100 * observed}%;width:${size}px`;
    const title = `Predicted ${percent(predicted)}, true in ${percent(observed)} of ${counted(rows, "row")}`;
    return element("span", { class: "dot", role: "img", "aria-label": title, title, style });
  });
  /** @type {(kind: string, title: string) => HTMLElement} */
  const axis = (kind, title) =>
    element(
      "div",
      { class: kind },
      ...["0", title, "100%"].map((text) => element("span", {}, text)),
    );
  return element(
    "div",
    { class: "calibration" },
    axis("up", "came true"),
    element("div", { class: "square" }, ...dots),
    axis("along", "predicted"),
  );
}
