/** The tornado: where a belief goes when one entry of a table is a little lower, or higher. */

import { element } from "../dom.js";
import { finePercent, rounded } from "../numbers.js";
import { hint, nodeLink } from "../panels/parts.js";
import { shownState } from "../store.js";
import { condition } from "./parts.js";

/**
 * @typedef {object} Swing
 * @property {string} name
 * @property {string} state
 * @property {[string, string][]} parents
 * @property {[number, number]} values The entry, lowered and raised.
 * @property {[number, number]} beliefs The belief at each.
 * @property {number} now
 */

const SIDES = ["lowered", "raised"];

/** @param {Swing[]} swings */
export function tornado(swings) {
  const now = swings[0]?.now;
  if (now === undefined) return [hint("No parameter can change it.")];
  const ends = [now, ...swings.flatMap((swing) => swing.beliefs)];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const at = (/** @type {number} */ p) => (100 * (p - least)) / (most - least || 1);
  const items = swings.map(({ name, state, parents, values, beliefs }) => {
    const bars = beliefs.map((p, side) => {
      const style = `left:${at(Math.min(p, now))}%;width:${Math.abs(at(p) - at(now))}%`;
      const title = `With the entry at ${rounded(values[side] ?? 0, 3)}: ${finePercent(p)}`;
      return element("span", { class: SIDES[side], style, title });
    });
    const [left, right] = beliefs
      .toSorted((a, b) => a - b)
      .map((p) => element("span", { class: "score" }, finePercent(p)));
    const given = parents.length ? `given ${condition(parents)}; ` : "";
    const way = beliefs[1] > beliefs[0] ? "raises" : "lowers";
    const label = `Raising the entry ${way} the belief`;
    const track = element("span", { class: "track", role: "img", "aria-label": label }, ...bars);
    return element(
      "li",
      {},
      element("div", {}, nodeLink(name), ` = ${shownState(name, state)}`),
      element("div", { class: "swing" }, left, track, right),
      hint(`${given}from ${values.map((value) => rounded(value, 3)).join(" to ")}`),
    );
  });
  const keys = SIDES.map((side) =>
    element("span", {}, element("i", { class: side }), `entry ${side}`),
  );
  return [
    element(
      "div",
      { class: "keys" },
      ...keys,
      element(
        "span",
        { class: "score" },
        element("i", { class: "now" }),
        `now ${finePercent(now)}`,
      ),
    ),
    element("ol", { class: "ranked tornado", style: `--now:${at(now)}%` }, ...items),
  ];
}
