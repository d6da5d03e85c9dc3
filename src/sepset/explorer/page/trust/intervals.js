/** The selected node's credible intervals as numbers, and the table rows that they rest on. */

import { element } from "../dom.js";
import { Inquiry } from "../inquiry.js";
import { counted, percent } from "../numbers.js";
import { answerOf, hint, nodeChooser, nodeLink, ranked, tickBox } from "../panels/parts.js";
import { nodeWithId, select, state } from "../store.js";
import { condition, noted, written } from "./parts.js";
import { areWhiskersOn, hasCounts, toggleWhiskers } from "./whiskers.js";

/** @import { Interval, Intervals, Reliance } from "./whiskers.js" */

/** @type {Inquiry<Intervals>} */
const inquiry = new Inquiry("intervals", () => {
  const node = nodeWithId(state.selected);
  return node ? { names: [node.name] } : null;
});

/** @param {Interval} interval */
function figures({ name, isMean, ranges }) {
  const text = isMean ? (/** @type {number} */ x) => written(x, 4) : percent;
  const rows = ranges.map(([value, lower, upper], place) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, isMean ? "mean" : state.nodes.get(name)?.shown[place]),
      element("td", { class: "score" }, text(value)),
      element("td", { class: "score" }, upper > lower ? `${text(lower)} to ${text(upper)}` : "–"),
    ),
  );
  const headings = ["", "Belief", "95% interval"].map((each) => element("th", {}, each));
  return element("table", { class: "figures" }, element("tr", {}, ...headings), ...rows);
}

/** @param {Reliance} row */
function reliance({ name, parents, rows, share }) {
  const given = parents.length ? `given ${condition(parents)}; ` : "";
  return ranked(
    nodeLink(name),
    percent(share),
    share,
    hint(`${given}from ${counted(rows, "row")}`),
  );
}

/** @param {Intervals} found */
function show({ intervals: [interval], notes }) {
  if (!interval) return [];
  const reliances = interval.restsOn.length
    ? [
        element("h3", {}, "Where the doubt comes from"),
        hint(
          "More data for these rows of the tables would narrow it most. The counts include the prior.",
        ),
        element("ol", { class: "ranked" }, ...interval.restsOn.map(reliance)),
      ]
    : [];
  return [figures(interval), ...noted(notes), ...reliances];
}

/** @type {import("../panels/parts.js").Panel} */
export const intervalsView = {
  inquiry,
  applies: hasCounts,
  draw: () => [
    hint("How sure each belief is, from the rows that the tables were fitted to."),
    tickBox("Whiskers on the bars", areWhiskersOn(), toggleWhiskers),
    nodeChooser("In numbers, for", state.selected, select),
    answerOf(inquiry, show),
  ],
};
