/** What a panel needs to mark the graph: arrowheads, lengths of arcs, and keys. */

import { element, find } from "../dom.js";

/**
 * Add an arrowhead to the graph, for the stylesheets to colour and use.
 * @param {string} id
 * @param {number} size
 */
export function addTip(id, size) {
  const plain = find("#tip", SVGElement);
  const tip = /** @type {SVGElement} */ (plain.cloneNode(true));
  tip.id = id;
  for (const side of ["markerWidth", "markerHeight"]) tip.setAttribute(side, String(size));
  plain.after(tip);
}

/** Let the stylesheets end a wide line before its arrowhead's point. @param {Element} group */
export function measureArc(group) {
  const line = find(".line", SVGPathElement, group);
  line.style.setProperty("--length", `${line.getTotalLength()}px`);
}

/**
 * A key to some marks on the graph, in the status bar.
 * @param {string} kind
 */
export function addLegend(kind) {
  const legend = element("span", { class: `graph-key ${kind}`, hidden: true });
  find("#in-view", HTMLElement).after(legend);
  return legend;
}
