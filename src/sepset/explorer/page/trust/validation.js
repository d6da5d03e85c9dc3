/** How well the network predicts a target in this tab's table, beside a baseline. */

import { element } from "../dom.js";
import { Inquiry } from "../inquiry.js";
import { counted } from "../numbers.js";
import { answerOf, chooser, hint } from "../panels/parts.js";
import { pickTarget, targetChooser, targetNames } from "../panels/targets.js";
import { announce, labelOf, shownState, state } from "../store.js";
import { calibrationPlot, confusionMatrix } from "./charts.js";
import { noted, written } from "./parts.js";
import { networkAndTable, reading, tableLine } from "./table.js";

/**
 * @import { Scores } from "./charts.js"
 * @import { Figure } from "./parts.js"
 * @typedef {[value: Figure, error: Figure]} Measured
 * @typedef {{measure: string, model: Measured, baseline: Measured}} Line
 * @typedef {object} Validation
 * @property {number} rows
 * @property {boolean} isTraining Whether it was measured on the rows that it was fitted to.
 * @property {string | null} method How it was cross-validated, if it was.
 * @property {Line[]} figures
 * @property {Scores | null} target
 * @property {string[]} notes
 */

/** Each measure's name and meaning. @type {Record<string, [string, string]>} */
const MEASURES = {
  accuracy: ["Accuracy", "The share of rows whose most probable state is the true one."],
  auc: ["AUC", "The area under the ROC curve. 1 is best, and 0.5 is chance."],
  brier: ["Brier score", "The mean squared error of the probabilities. Lower is better."],
  rmse: ["RMSE", "The root mean squared error of the mean. Lower is better."],
  coverage: ["Coverage", "The share of true values in their 95% interval."],
  log_loss: ["Log loss", "The mean of −ln P(truth). Lower is better."],
  log_likelihood: ["ln P(row)", "The mean log-likelihood of a whole row. Higher is better."],
};

const parameters = () => reading() && { reading: reading(), targets: targetNames() };
const tag = () => JSON.stringify([networkAndTable(), parameters()]);

/** @type {Inquiry<Validation>} */
const asItIs = new Inquiry("validation", parameters, { subject: networkAndTable });
/** It may take long, so it holds up no other question. @type {Inquiry<Validation>} */
const outOfFold = new Inquiry("validation", () => ({ ...parameters(), out_of_fold: true }), {
  subject: networkAndTable,
});
/** What cross-validation was asked for. It never starts unasked. */
let crossValidated = "";
let calibrated = "";

const isOutOfFold = () => crossValidated === tag();
const inquiry = () => (isOutOfFold() ? outOfFold : asItIs);

/** @param {boolean} isWanted */
function crossValidate(isWanted) {
  crossValidated = isWanted ? tag() : "";
  if (!outOfFold.isCurrent) outOfFold.answer = null;
  announce("panels");
}

/** The error has two digits, and the value as many decimals. @param {Measured} measured */
function cell([value, error]) {
  if (typeof value !== "number" || typeof error !== "number" || error < 1e-9)
    return element("td", { class: "score" }, written(value, 4));
  const decimals = Math.max(0, 1 - Math.floor(Math.log10(error)));
  const doubt = element("small", {}, ` ± ${error.toFixed(decimals)}`);
  return element("td", { class: "score" }, value.toFixed(decimals).replace("-", "−"), doubt);
}

/** @param {Line[]} figures */
function figureTable(figures) {
  const lines = Object.entries(MEASURES).map(([measure, [name, title]]) => {
    const line = figures.find((each) => each.measure === measure);
    const heading = element("th", { scope: "row", title }, name);
    return line && element("tr", {}, heading, cell(line.model), cell(line.baseline));
  });
  const headings = ["", "Network", "Baseline"].map((text) => element("th", {}, text));
  return element("table", { class: "figures" }, element("tr", {}, ...headings), ...lines);
}

/** @param {Scores} scores */
function charts(scores) {
  const { name, states, calibration } = scores;
  const chosen = states.includes(calibrated) ? calibrated : (states[0] ?? "");
  const choose = (/** @type {string} */ label) => {
    calibrated = label;
    announce("panels");
  };
  return [
    element("h3", {}, "Confusion"),
    confusionMatrix(scores),
    element("h3", {}, "Calibration"),
    chooser(
      "Of the state",
      states.map((label) => [label, shownState(name, label)]),
      chosen,
      choose,
    ),
    calibrationPlot(calibration.filter((tenth) => tenth.state === chosen)),
    hint("Probabilities that can be trusted lie on the diagonal. A larger dot has more rows."),
  ];
}

/** @param {Validation} found */
function show({ rows, isTraining, method, figures, target, notes }) {
  const part =
    target &&
    target.rows < rows &&
    `, ${target.rows.toLocaleString("en")} of them with ${labelOf(target.name)}`;
  return [
    isTraining &&
      element(
        "p",
        { class: "note" },
        "These are the rows that the network was fitted to, so the figures flatter it. ",
        element(
          "button",
          { class: "link", "data-key": "folds", onclick: () => crossValidate(true) },
          "Cross-validate instead",
        ),
      ),
    method && hint(method),
    ...noted(notes),
    figureTable(figures),
    hint(
      `${counted(rows, "row")}${part || ""}; ± one standard error. The baseline ignores the rest of the row.`,
    ),
    !target && hint("Choose a target, to predict it from the other cells of each row."),
    ...(target?.states.length ? charts(target) : []),
  ];
}

/** @type {import("../panels/parts.js").Panel} */
export const validationView = {
  get inquiry() {
    return inquiry();
  },
  open: () => pickTarget(state.selected),
  pick: pickTarget,
  draw: () => [
    tableLine("Measure how well the network predicts the rows of a table."),
    reading() && targetChooser(),
    isOutOfFold() &&
      element(
        "p",
        { class: "line" },
        element("strong", {}, outOfFold.isBusy ? "Cross-validating…" : "Cross-validated"),
        element(
          "button",
          { class: "link", "data-key": "folds", onclick: () => crossValidate(false) },
          "Measure it as it is",
        ),
      ),
    answerOf(inquiry(), show),
  ],
};
