/** Whether data could give a treatment's effect: what to adjust for, or else the formula. */

import { element } from "../dom.js";
import { endChoosers, namesOfEnds, pickEnd, spelled } from "../panels/ends.js";
import { answerOf, hint } from "../panels/parts.js";
import { labelOf } from "../store.js";
import { adjustForOnly, inquiry } from "./question.js";
import { roleTable } from "./roles.js";

/** @import { Causes } from "./question.js" */

const AND = new Intl.ListFormat("en-GB");
/** @type {Record<string, string>} */
const METHODS = {
  "back-door": "By adjustment:",
  "front-door": "But the front-door formula gives the effect:",
  "do-calculus": "But the do-calculus gives the effect:",
  "no effect": "No causal path leads to the outcome, so there is no effect:",
};

/** @param {string[]} names */
const listed = (names) => AND.format(names.map(labelOf));

/** Whether the ticked nodes close the paths. @param {Causes} found */
function verdict({ isValid, adjusted, forbidden, paths, hasMorePaths }) {
  const subject = adjusted.length ? `Adjusting for ${listed(adjusted)}` : "Without adjusting, it";
  const heading = isValid
    ? adjusted.length
      ? `${subject} gives the effect`
      : "No biasing path is open"
    : paths.length
      ? `${paths.length > 1 ? "Biasing paths are" : "A biasing path is"} ${adjusted.length ? "still " : ""}open`
      : `${subject} biases the effect`;
  const [verb, pronoun] = forbidden.length > 1 ? ["are", "them"] : ["is", "it"];
  return element(
    "div",
    { class: `outcome ${isValid ? "valid" : "biased"}`, role: "status" },
    element("h3", {}, heading),
    forbidden.length > 0 &&
      element(
        "p",
        {},
        `${listed(forbidden)} ${verb} on or below a causal path. Do not adjust for ${pronoun}.`,
      ),
    element("ul", {}, ...paths.map((path) => element("li", {}, spelled(path)))),
    hasMorePaths && hint("And more."),
  );
}

/** The library's text, with what a sum is over set below the line. @param {string} formula */
function typeset(formula) {
  const pieces = formula
    .split(/(?<=Σ)_\{(.*?)\}/)
    .map((text, place) => (place % 2 ? element("sub", {}, text) : text.replace(/^ /, "\u00a0")));
  return element("p", { class: "formula" }, ...pieces);
}

/** @param {Causes} found */
function remedies({ sets, hasMoreSets, adjusted, method, formula, obstacle }) {
  const buttons = sets.map((names) => {
    const isChosen = names.length === adjusted.length && names.every((v) => adjusted.includes(v));
    const onclick = () => adjustForOnly(isChosen ? [] : names);
    const looks = { "aria-pressed": String(isChosen), onclick };
    return element("button", looks, names.map(labelOf).join(", ") || "Nothing");
  });
  return element(
    "div",
    {},
    element("h3", {}, sets.length ? "It is enough to adjust for" : "No adjustment can work"),
    sets.length > 0 && element("div", { class: "group sets" }, ...buttons),
    sets.length > 1 &&
      hint(`Any one of these sets will do${hasMoreSets ? ", and there are more" : ""}.`),
    method && hint(METHODS[method] ?? ""),
    formula && typeset(formula),
    obstacle && element("p", { class: "obstacle" }, obstacle),
  );
}

const keys = () =>
  element(
    "div",
    { class: "keys" },
    element("span", {}, element("i", { class: "causal" }), "causal path"),
    element("span", {}, element("i", { class: "biasing" }), "open biasing path"),
  );

/** @type {import("../panels/parts.js").Panel} */
export const causesView = {
  inquiry,
  pick(id) {
    pickEnd(id);
    document.querySelector(`.roles [data-key="${id}"]`)?.scrollIntoView({ block: "nearest" });
  },
  draw: () => [
    ...endChoosers("Treatment", "Outcome"),
    // The boxes come before the answer, whose changing height would move them under the pointer.
    namesOfEnds() && roleTable(),
    namesOfEnds() && keys(),
    answerOf(inquiry, (found) => [verdict(found), remedies(found)]),
    hint(
      "This takes each arc for a cause, which a learned arc need not be. The findings play no part.",
    ),
  ],
};
