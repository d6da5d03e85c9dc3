/** The side panel in Build mode: the selected node's names, states and parents, or an arc. */

import { element } from "../dom.js";
import { deleteArc, deleteNode } from "../graph/commands.js";
import { kind } from "../kinds.js";
import { notify } from "../notices.js";
import { announce, labelOf, lagNote, nameOf, nodeWithId, placeOf, state } from "../store.js";
import { act } from "../sync.js";
import { hasTable, isTableOpen, toggleTable } from "../table/pane.js";
import { textBox } from "../typing.js";
import { chooser, hint, nodeChooser, nodeLink, removeButton } from "./parts.js";

/** @import { Variable } from "../types.js" */

/** @type {number | null} */
let newParent = null;
let newLag = 0;

/**
 * Two buttons that move an item of a list.
 * @template T
 * @param {string} subject
 * @param {T} id
 * @param {T[]} list
 * @param {(by: number) => unknown} move
 */
function moveButtons(subject, id, list, move) {
  return [-1, 1].map((by) => {
    const label = `Move ${subject} ${by < 0 ? "up" : "down"}`;
    const disabled = list[list.indexOf(id) + by] === undefined;
    const looks = { class: "remove", "data-key": `${id} ${by}`, "aria-label": label, title: label };
    return element("button", { ...looks, disabled, onclick: () => move(by) }, by < 0 ? "↑" : "↓");
  });
}

/** @param {Variable} node */
function states({ id, stateIds, states: labels, role }) {
  if (!labels.length) return [];
  const [noun, title] = role === "decision" ? ["option", "Option"] : ["state", "State"];
  const lines = stateIds.map((stateId, place) => {
    const label = labels[place] ?? "";
    const move = (/** @type {number} */ by) =>
      act("move_state", () => ({ ...placeOf(id, stateId), by }));
    return element(
      "div",
      { class: "line item" },
      textBox({ action: "rename_state", node: id, stateId }, label, {
        "aria-label": `${title} ${place + 1}`,
      }),
      ...moveButtons(`the ${noun} ${label}`, stateId, stateIds, move),
      removeButton(`Delete the ${noun} ${label}`, () =>
        act("delete_state", () => placeOf(id, stateId)),
      ),
    );
  });
  const add = () => act("add_state", () => ({ name: nameOf(id) }));
  return [
    element("h3", {}, `${title}s`),
    element("div", {}, ...lines),
    element("button", { onclick: add }, role === "decision" ? "Add an option" : "Add a state"),
  ];
}

/** @param {Variable} node */
function parents(node) {
  const arcs = node.parents.map((name, place) => ({
    parent: state.nodes.get(name)?.id ?? 0,
    lag: node.lags[place] ?? 0,
  }));
  /** @type {(parent: number, lag: number) => object} */
  const ends = (parent, lag) => ({ parent: nameOf(parent), child: nameOf(node.id), lag });
  const keys = arcs.map(({ parent, lag }) => `${parent} ${lag}`);
  const lines = arcs.map(({ parent, lag }) => {
    const label = labelOf(nameOf(parent)) + lagNote(lag);
    const move = (/** @type {number} */ by) =>
      act("move_parent", () => ({ ...ends(parent, lag), by }));
    const link = nodeLink(nameOf(parent));
    link.append(lagNote(lag));
    return element(
      "div",
      { class: "line item" },
      link,
      ...moveButtons(`the parent ${label}`, `${parent} ${lag}`, keys, move),
      removeButton(`Delete the arc from ${label}`, () =>
        deleteArc({ parent, child: node.id, lag }),
      ),
    );
  });
  const { lags } = kind();
  const lag = lags.includes(newLag) ? newLag : 0;
  const others = state.network.nodes.filter(
    ({ id, role, isStatic }) =>
      role !== "utility" && (lag ? !isStatic : id !== node.id) && !keys.includes(`${id} ${lag}`),
  );
  const chosen = others.find(({ id }) => id === newParent)?.id ?? null;
  // A button, since arrow keys change a list's choice at every step.
  const add = () =>
    chosen ? act("add_arc", () => ends(chosen, lag)) : notify("Choose the new parent first.");
  /** @type {(id: number | null, lag: number) => void} */
  const choose = (id, lag) => {
    [newParent, newLag] = [id, lag];
    announce("panels");
  };
  const whens = lags.map(
    (each) => /** @type {[string, string]} */ ([`${each}`, each ? `t−${each}` : "t"]),
  );
  return [
    element("h3", {}, node.role === "decision" ? "Known beforehand" : "Parents"),
    element("div", {}, ...lines),
    element(
      "div",
      { class: "line ends-level new-parent" },
      lags.length > 1 && chooser("At step", whens, `${lag}`, (to) => choose(newParent, Number(to))),
      nodeChooser("New parent", chosen, (id) => choose(id, lag), others),
      element("button", { onclick: add }, "Add the arc"),
    ),
  ];
}

/** @param {Variable} node */
function nodeEditor(node) {
  const name = textBox({ action: "rename_node", node: node.id }, node.name, { id: "node-name" });
  const title = textBox({ action: "retitle_node", node: node.id }, node.title ?? "", {
    placeholder: "optional",
  });
  return element(
    "div",
    { "data-key": node.id },
    element(
      "div",
      { class: "line" },
      element("label", { class: "field" }, "Name", name),
      element("label", { class: "field" }, "Title", title),
    ),
    node.description ? hint(node.description) : null,
    ...states(node),
    ...parents(node),
    ...kind().settings(node),
    element(
      "p",
      { class: "group" },
      element("button", { onclick: () => deleteNode(node.id) }, "Delete the node"),
      hasTable(node) &&
        !isTableOpen() &&
        element("button", { onclick: toggleTable }, "Show its table"),
    ),
  );
}

/** @type {import("./parts.js").Panel} */
export const editorPanel = {
  draw() {
    const [node, arc] = [nodeWithId(state.selected), state.selectedArc];
    if (node) return [nodeEditor(node)];
    const [parent, child] = [nodeWithId(arc?.parent), nodeWithId(arc?.child)];
    const isThere = child?.parents.some(
      (name, i) => name === parent?.name && child.lags[i] === arc?.lag,
    );
    if (!(arc && parent && child && isThere))
      return [
        hint("Click a card to edit its name, states, parents and table."),
        hint("Double-click the background for a new node, and drag from a card's ⊕ for an arc."),
      ];
    const ends = element(
      "span",
      {},
      nodeLink(parent.name),
      `${lagNote(arc.lag)} → `,
      nodeLink(child.name),
    );
    const remove = element("button", { onclick: () => deleteArc(arc) }, "Delete the arc");
    return [element("p", { class: "line" }, ends, remove)];
  },
};
