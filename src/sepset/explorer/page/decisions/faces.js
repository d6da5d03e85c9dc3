/** The cards of decisions and of utilities. */

import { beliefs, isRestAwaited } from "../beliefs.js";
import { barsFace, span, write } from "../graph/cards.js";
import { amount, percent } from "../numbers.js";

/** @import { Face } from "../graph/cards.js" */
/** @import { Variable } from "../types.js" */
/** @typedef {{values: Record<number, number | null>, best: number[], waits: boolean}} Options */

/**
 * An option's figure is its expected utility. Its bar is how often the best strategy takes it.
 * @param {Variable} node
 * @returns {Face}
 */
export function decisionFace(node) {
  const { parts, rows } = barsFace(node);
  /** @type {() => Options | undefined} */
  const options = () => beliefs.details.get(node.id);
  const show = () =>
    rows.forEach(({ button, change, figure }, place) => {
      const p = beliefs.now.get(node.stateIds[place] ?? 0);
      if (p === undefined) return;
      const value = options()?.values[place];
      const isBest = Boolean(options()?.best.includes(place));
      button.classList.toggle("best", isBest);
      button.classList.toggle("awaited", isRestAwaited());
      button.style.setProperty("--belief", `${100 * p}%`);
      button.title = `${node.states[place]}: taken with probability ${percent(p)}`;
      write(change, isBest ? "★ best" : "");
      write(figure, value === undefined ? "–" : amount(value));
    });
  /** @type {Face["note"]} */
  const note = (finding) => (finding ? "taken" : options()?.waits ? "if taken now" : "");
  return { parts, rows, show, note };
}

/**
 * @param {Variable} node
 * @returns {Face}
 */
export function utilityFace({ id }) {
  const figure = span("percent worth");
  figure.title = "Its expected value under the best strategy";
  function show() {
    const found = beliefs.details.get(id);
    figure.parentElement?.classList.toggle("awaited", isRestAwaited());
    write(figure, found ? amount(found.value) : "–");
  }
  return { parts: [figure], rows: [], show };
}
