/** How much each arc matters: as a ranking, and as its width in the graph. */

import { freshness } from "../beliefs.js";
import { element } from "../dom.js";
import { drawn } from "../graph/arcs.js";
import { addLegend, addTip, measureArc } from "../graph/overlays.js";
import { Inquiry } from "../inquiry.js";
import { recall, remember } from "../memory.js";
import { answerOf, chooser, hint, nodeLink, ranked, tickBox } from "../panels/parts.js";
import { announce, isBuilding, on, state } from "../store.js";
import { isNetwork, noted, written } from "./parts.js";
import { networkAndTable, reading, tableLine } from "./table.js";

/**
 * @import { Figure } from "./parts.js"
 * @typedef {{parent: string, child: string, strength: Figure, pValue: Figure}} Strength
 * @typedef {{arcs: Strength[], isByTable: boolean, notes: string[]}} Strengths
 */

const [THINNEST, WIDE, WIDEST] = [0.75, 3, 7]; // pixels
const MOST_LISTED = 200;

const choices = recall("strengths", { areWidths: false, isByTable: false });
const legend = addLegend("of-widths");
/** The answer that the arcs show. @type {Strengths | null} */
let painted = null;

/** @type {Inquiry<Strengths>} */
const inquiry = new Inquiry(
  "strengths",
  () => {
    if (!isNetwork() || isBuilding()) return null;
    return choices.isByTable ? reading() && { reading: reading() } : {};
  },
  { subject: () => (choices.isByTable ? networkAndTable() : state.network.revision) },
);

/** @param {Partial<typeof choices>} change */
function choose(change) {
  remember("strengths", Object.assign(choices, change));
  announce("panels");
}

/** Return the function from a strength to its share of the greatest. @param {Strength[]} arcs */
function scaleOf(arcs) {
  const most = Math.max(0, ...arcs.map((arc) => Number(arc.strength)).filter(Number.isFinite));
  return (/** @type {Figure} */ strength) =>
    Math.min(Math.max(Number(strength) / (most || 1), 0), 1);
}

/** @param {Strengths} found */
function list({ arcs, isByTable, notes }) {
  if (!arcs.length) return [hint("The network has no arcs.")];
  const shareOf = scaleOf(arcs);
  const items = arcs.slice(0, MOST_LISTED).map(({ parent, child, strength, pValue }) => {
    const verdict = Number(strength) < 0 ? "; the graph scores better without it" : "";
    const chance = Number(pValue) < 1e-15 ? "p < 1e-15" : `p = ${written(pValue, 2)}`;
    const inBits = Math.abs(Number(strength)) < 1e-12 ? "0 bits" : `${written(strength)} bits`;
    return ranked(
      element("span", {}, nodeLink(parent), " → ", nodeLink(child)),
      strength === null ? "not known" : isByTable ? written(strength, 4) : inBits,
      shareOf(strength),
      pValue !== null && hint(chance + verdict),
    );
  });
  return [
    ...noted(notes),
    element("ol", { class: "ranked" }, ...items),
    arcs.length > MOST_LISTED && hint(`And ${arcs.length - MOST_LISTED} weaker ones.`),
  ];
}

function paint() {
  const { answer, isCurrent } = inquiry;
  const wanted = choices.areWidths && isCurrent && !(answer instanceof Error) ? answer : null;
  if (choices.areWidths && freshness() !== "waiting") inquiry.refresh();
  if (wanted === painted) return;
  painted = wanted;
  const keyOf = (/** @type {{parent: string, child: string}} */ arc) =>
    JSON.stringify([arc.parent, arc.child]);
  const strengths = new Map(wanted?.arcs.map((arc) => [keyOf(arc), arc.strength]));
  const shareOf = scaleOf(wanted?.arcs ?? []);
  if (wanted) for (const group of drawn.keys()) measureArc(group);
  for (const [group, arc] of drawn) {
    const strength = strengths.get(keyOf(arc)) ?? null;
    const width = THINNEST + (WIDEST - THINNEST) * shareOf(strength);
    group.classList.toggle("weighed", strength !== null);
    group.classList.toggle("wide", width > WIDE);
    group.classList.toggle("unweighed", wanted !== null && strength === null);
    if (group instanceof SVGElement) group.style.setProperty("--width", `${width}px`);
  }
  legend.hidden = !wanted;
  legend.textContent = wanted?.isByTable ? "support in the table" : "arc strength";
}

/** @type {import("../panels/parts.js").Panel} */
export const strengthsView = {
  inquiry,
  draw: () => [
    chooser(
      "Judge each arc by",
      [
        ["false", "The network's own numbers"],
        ["true", "A table of data"],
      ],
      String(choices.isByTable),
      (value) => choose({ isByTable: value === "true" }),
    ),
    choices.isByTable && tableLine("This needs a table."),
    inquiry.isWanted &&
      hint(
        choices.isByTable
          ? "How much the graph's BIC would fall without the arc, and its test against chance."
          : "What the parent tells about the child, beyond the child's other parents.",
      ),
    inquiry.isWanted &&
      tickBox("Show as width in the graph", choices.areWidths, () =>
        choose({ areWidths: !choices.areWidths }),
      ),
    answerOf(inquiry, list),
  ],
};

export function startStrengths() {
  addTip("wide-tip", 19);
  addTip("wide-near-tip", 19);
  on(["network"], () => {
    painted = null; // the arcs are new
    legend.hidden = true;
  });
  on(["beliefs", "marks", "mode", "panels"], paint);
}
