/** The selected node in Ask mode: its notes, soft evidence on it, and the ways to its table. */

import { numberForm } from "../continuous/entry.js";
import { element } from "../dom.js";
import { isKind } from "../kinds.js";
import { recall, remember } from "../memory.js";
import { labelOf, nameOf, nodeWithId, setMode, state } from "../store.js";
import { act } from "../sync.js";
import { hasTable, isTableOpen, toggleTable } from "../table/pane.js";
import { hint } from "./parts.js";

/** @import { Variable } from "../types.js" */

/** By node id, weights that were typed, with the states and the finding from which they began. */
const forms = recall(
  "weights",
  /** @type {Record<number, {origin: string, texts: string[]}>} */ ({}),
);

/** @param {Variable} node */
function softEvidence(node) {
  const weights = state.findings.get(node.name)?.weights;
  const origin = JSON.stringify([node.stateIds, weights]);
  if (forms[node.id]?.origin !== origin) delete forms[node.id];
  remember("weights", forms);
  const texts =
    forms[node.id]?.texts ?? node.states.map((_, place) => String(weights?.[place] ?? 1));
  const boxes = node.shown.map((label, place) => {
    const box = element("input", {
      value: texts[place],
      inputmode: "decimal",
      "aria-label": `Weight of ${label}`,
      oninput({ target }) {
        texts[place] = target.value;
        forms[node.id] = { origin, texts };
        remember("weights", forms);
      },
    });
    return element("label", { class: "field" }, label, box);
  });
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    act("weigh", () => ({ name: nameOf(node.id), weights: texts }));
  };
  return element(
    "details",
    { open: Boolean(weights || forms[node.id]) },
    element("summary", {}, "Soft evidence"),
    hint("How likely the report would be in each state. Only the ratios matter."),
    element("form", { class: "weights", onsubmit }, ...boxes, element("button", {}, "Apply")),
  );
}

/** @type {import("./parts.js").Panel} */
export const nodePanel = {
  draw() {
    const node = nodeWithId(state.selected);
    const takesWeights = !isKind("dynamic");
    if (!node)
      return [
        hint(
          `Click a node's name for its table${takesWeights ? ", and to give it soft evidence" : ""}.`,
        ),
      ];
    return [
      element(
        "div",
        { "data-key": node.id },
        element("h2", {}, labelOf(node.name)),
        node.description ? hint(node.description) : null,
        element(
          "p",
          { class: "group" },
          hasTable(node) &&
            element(
              "button",
              { onclick: toggleTable },
              `${isTableOpen() ? "Hide" : "Show"} its table`,
            ),
          element("button", { onclick: () => setMode("build") }, "Edit it"),
        ),
        (node.role === "number" || node.hasBins) && numberForm(node),
        node.role === "chance" && takesWeights && softEvidence(node),
      ),
    ];
  },
};
