/** The best strategy: each decision's policy, the risk, and what is worth finding out first. */

import { element } from "../dom.js";
import { Inquiry } from "../inquiry.js";
import { isKind } from "../kinds.js";
import { recall, remember } from "../memory.js";
import { amount, percent } from "../numbers.js";
import { answerOf, hint, nodeChooser, nodeLink, ranked } from "../panels/parts.js";
import { announce, labelOf, shownState, state } from "../store.js";

/**
 * @typedef {{situation: string[], choice: string, tied: string | null, probability: number, value: number | null}} Rule
 * @typedef {{name: string, parents: string[], rows: Rule[], more: number}} Policy
 * @typedef {[from: number | null, to: number | null, probability: number]} Outcome
 * @typedef {{policies: Policy[], risk: Outcome[] | null}} Strategy
 * @typedef {{gains: [string, number | null][], remarks: string[]}} Gains
 */

const MOST_NODES_UNASKED = 30; // the diagram is solved again for each

let chosen = recall("decision", /** @type {number | null} */ (null));
let askedAbout = "";

const hasUtility = () => state.network.nodes.some(({ role }) => role === "utility");
const openDecisions = () =>
  state.network.nodes.filter(({ role, name }) => role === "decision" && !state.findings.has(name));
const isAsked = () => state.nodes.size <= MOST_NODES_UNASKED || askedAbout === state.view?.subject;

/** The one that was chosen, or else the next to be taken. */
function decision() {
  const { answer } = strategy;
  const next = answer instanceof Error ? undefined : answer?.policies[0]?.name;
  const open = openDecisions();
  return open.find(({ id }) => id === chosen) ?? open.find(({ name }) => name === next);
}

/** @type {Inquiry<Strategy>} */
const strategy = new Inquiry("strategy", () => (hasUtility() ? {} : null));

/** @type {Inquiry<Gains>} */
const gains = new Inquiry("worth_knowing", () => {
  const node = isAsked() && decision();
  return node ? { decision: node.name } : null;
});

/** @param {Policy} policy */
function policyTable({ name, parents, rows, more }) {
  const figure = { class: "score" };
  const stateOf = (/** @type {Rule | undefined} */ rule, /** @type {number} */ place) =>
    shownState(parents[place] ?? "", rule?.situation[place] ?? "");
  // What is the same in every situation is said once, which leaves the table room.
  const places = [...parents.keys()];
  const varying = places.filter((i) =>
    rows.some((rule) => stateOf(rule, i) !== stateOf(rows[0], i)),
  );
  const fixed = places
    .filter((i) => rows.length && !varying.includes(i))
    .map((i) => `${labelOf(parents[i] ?? "")} = ${stateOf(rows[0], i)}`);
  const head = element(
    "tr",
    {},
    ...varying.map((i) => element("th", { scope: "col" }, labelOf(parents[i] ?? ""))),
    element("th", { scope: "col" }, "choose"),
    element("th", { scope: "col", ...figure }, "chance"),
    element("th", { scope: "col", ...figure }, "utility"),
  );
  const lines = rows.map((rule) =>
    element(
      "tr",
      {},
      ...varying.map((i) => element("td", {}, stateOf(rule, i))),
      element("td", {}, element("strong", {}, rule.choice), rule.tied && ` or ${rule.tied}`),
      element("td", figure, percent(rule.probability)),
      element("td", figure, amount(rule.value)),
    ),
  );
  const rest = rows.length ? `And ${more} less likely situations.` : `It has ${more} situations.`;
  return element(
    "div",
    { class: "policy" },
    element("h3", {}, "Policy for ", nodeLink(name)),
    fixed.length > 0 && hint(`With ${fixed.join(", ")}.`),
    rows.length > 0 &&
      element("table", {}, element("thead", {}, head), element("tbody", {}, ...lines)),
    more > 0 && hint(rest),
  );
}

/** @param {Outcome[] | null} risk */
function riskProfile(risk) {
  const heading = element("h3", {}, "Risk profile");
  if (!risk) return [heading, hint("The utilities have too many different totals to list.")];
  /** @type {[string, number][]} */
  const shown = risk.map(([from, to, p]) => [
    from === to ? amount(to) : `${amount(from)} to ${amount(to)}`,
    p,
  ]);
  const most = Math.max(...shown.map(([, p]) => p));
  const lines = shown.map(([total, p]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row", class: "score" }, total),
      element("td", {}, element("div", { class: "meter", style: `width:${(100 * p) / most}%` })),
      element("td", { class: "score" }, percent(p)),
    ),
  );
  return [
    heading,
    hint("The chance of each total utility."),
    element("table", { class: "risk" }, element("tbody", {}, ...lines)),
  ];
}

/** @param {Gains} found */
function listGains({ gains, remarks }) {
  const most = Math.max(...gains.map(([, gain]) => gain ?? 0));
  const items = gains.map(([name, gain]) =>
    ranked(
      nodeLink(name),
      gain === null ? "∞" : `+${amount(gain)}`,
      gain === null ? 1 : gain / most,
    ),
  );
  return [
    gains.length
      ? element("ol", { class: "ranked" }, ...items)
      : hint("Nothing that could be known in time would gain anything."),
    ...remarks.map(hint),
  ];
}

function worthKnowing() {
  const node = decision();
  if (!node || strategy.answer instanceof Error) return [];
  if (strategy.isCurrent) gains.refresh();
  const choose = (/** @type {number | null} */ id) => {
    chosen = id;
    remember("decision", id);
    announce("panels");
  };
  const onclick = () => {
    askedAbout = state.view?.subject ?? "";
    announce("panels");
  };
  return [
    element("h3", {}, "Worth finding out first"),
    openDecisions().length > 1 && nodeChooser("Before deciding", node.id, choose, openDecisions()),
    hint("What knowing each node would add to the expected utility."),
    isAsked() ? answerOf(gains, listGains) : element("button", { onclick }, "Work it out"),
  ];
}

/** @type {import("../panels/parts.js").Panel} */
export const strategyPanel = {
  inquiry: strategy,
  applies: () => isKind("diagram"),
  draw: () => [
    hint(
      hasUtility()
        ? "Click an option to take it. Its figure is its expected utility, and its bar is how often the best strategy takes it."
        : "A strategy needs a utility. In Build, choose “Add other…”.",
    ),
    answerOf(strategy, ({ policies, risk }) => [
      ...policies.map(policyTable),
      ...riskProfile(risk),
    ]),
    element("div", { class: "gains" }, ...(hasUtility() ? worthKnowing() : [])),
  ],
};
