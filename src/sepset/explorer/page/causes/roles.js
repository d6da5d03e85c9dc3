/** The boxes that say which nodes are adjusted for or unmeasured. They are one stop for Tab. */

import { element } from "../dom.js";
import { alphabetical, nodeLink, tickBox } from "../panels/parts.js";
import { labelOf, state } from "../store.js";
import { otherNodes, roleOf, toggleRole } from "./question.js";

/** Among the boxes, of which a line has two. @type {Record<string, number>} */
const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -2, ArrowDown: 2 };

/** The place of the box that Tab reaches. */
let stop = 0;

/** @param {KeyboardEvent} event */
function move(event) {
  const by = ARROWS[event.key];
  if (!by) return;
  event.preventDefault();
  const boxes = [...document.querySelectorAll(".roles .tick")];
  const place = boxes.indexOf(/** @type {Element} */ (event.target)) + by;
  const next = boxes[place];
  if (!(next instanceof HTMLElement)) return;
  boxes[stop]?.setAttribute("tabindex", "-1");
  [stop, next.tabIndex] = [place, 0];
  next.focus();
}

export function roleTable() {
  const nodes = alphabetical(otherNodes());
  if (stop >= 2 * nodes.length) stop = 0;
  const lines = nodes.map(({ id, name }, line) => {
    const labels = [`Adjust for ${labelOf(name)}`, `${labelOf(name)} is unmeasured`];
    const cells = /** @type {const} */ (["adjusted", "unmeasured"]).map((role, column) => {
      const place = 2 * line + column;
      const toggle = () => {
        stop = place;
        toggleRole(id, role);
      };
      const box = tickBox(labels[column] ?? "", roleOf(id) === role, toggle, false);
      return element("td", {}, Object.assign(box, { tabIndex: place === stop ? 0 : -1 }));
    });
    return element(
      "tr",
      { "data-key": id, class: id === state.selected && "selected" },
      element("th", { scope: "row" }, Object.assign(nodeLink(name), { tabIndex: -1 })),
      ...cells,
    );
  });
  const headings = ["Node", "Adjust for", "Unmeasured"].map((text) => element("th", {}, text));
  const table = element(
    "table",
    { class: "figures" },
    element("thead", {}, element("tr", {}, ...headings)),
    element("tbody", { onkeydown: move }, ...lines),
  );
  return lines.length > 0 && element("div", { class: "roles" }, table);
}
