/** Typing a number as a finding: on its card, or in the Node panel. */

import { element } from "../dom.js";
import { cards } from "../graph/cards.js";
import { clickKind } from "../graph/commands.js";
import { kind } from "../kinds.js";
import { recall, remember } from "../memory.js";
import { exact } from "../numbers.js";
import { hint } from "../panels/parts.js";
import { announce, isBuilding, labelOf, nameOf, nodeWithId, on } from "../store.js";
import { act } from "../sync.js";

/** @import { Variable } from "../types.js" */

/** What is typed and not entered yet, which outlives a redraw and a reload. */
const typed = recall("numbers", {
  onCard: /** @type {{node: number, isForced: boolean, text: string} | null} */ (null),
  inPanel: /** @type {{origin: string, text: string} | null} */ (null),
});

/** @param {Partial<typeof typed>} change */
const keep = (change) => remember("numbers", Object.assign(typed, change));

/** @param {Variable} node */
export function enteredText({ name }) {
  const value = kind().findingOnCard(name)?.value;
  return typeof value === "number" ? exact(value) : "";
}

/**
 * Says whether it was taken. No text retracts the finding.
 * @param {number} node
 * @param {string} text
 * @param {string} how "observed" or "do".
 */
export function enterNumber(node, text, how) {
  const [action, more] = kind().observing("enter_number");
  return act(action, () => ({ name: nameOf(node), text, kind: how, ...more }));
}

/**
 * Lay a box over a number's card. Enter observes, Shift+Enter sets, and Escape leaves it.
 * @param {number} id
 * @param {boolean} isForced
 * @param {string} [text]
 */
export function openEntry(id, isForced, text) {
  const node = nodeWithId(id);
  const card = node && cards.get(node.name);
  if (!card || card.box.querySelector(".entry")) return;
  const stored = enteredText(node);
  let [isOver, refused] = [false, ""];
  function close() {
    if (isOver) return;
    isOver = true;
    if (typed.onCard?.node === id) keep({ onCard: null });
    if (document.activeElement === box) card?.parts[0]?.focus({ preventScroll: true });
    box.remove();
  }
  /** @param {boolean} isShifted */
  async function enter(isShifted) {
    const sent = box.value;
    if (await enterNumber(id, sent, clickKind(isForced || isShifted))) return close();
    refused = sent;
    box.ariaInvalid = "true";
  }
  /** @type {HTMLInputElement} */
  const box = element("input", {
    class: "entry",
    value: text ?? stored,
    inputmode: "decimal",
    autocomplete: "off",
    placeholder: clickKind(isForced) === "do" ? "set to…" : "observe…",
    "aria-label": `Value of ${labelOf(node.name)}`,
    oninput: () => keep({ onCard: { node: id, isForced, text: box.value } }),
    onkeydown(event) {
      if (!(event.ctrlKey || event.metaKey)) event.stopPropagation(); // from the graph's keys
      if (event.key === "Escape") close();
      if (event.key !== "Enter") return;
      event.preventDefault(); // or the same key would press the card
      enter(event.shiftKey);
    },
    onblur() {
      if (isOver || !document.hasFocus()) return;
      const isIdle = box.value === stored || (refused && box.value === refused);
      if (isIdle) queueMicrotask(close);
      else enter(false);
    },
  });
  for (const name of ["pointerdown", "click"])
    box.addEventListener(name, (e) => e.stopPropagation());
  card.box.append(box);
  box.focus({ preventScroll: true });
  box.select();
}

/** @param {Variable} node */
export function numberForm(node) {
  const origin = JSON.stringify([node.id, enteredText(node), kind().observing("enter_number")]);
  const text = () => (typed.inPanel?.origin === origin ? typed.inPanel.text : enteredText(node));
  /** @param {string} how */
  async function enter(how) {
    if (await enterNumber(node.id, text(), how)) keep({ inPanel: null });
    announce("panels");
  }
  const box = element("input", {
    value: text(),
    inputmode: "decimal",
    autocomplete: "off",
    oninput: ({ target }) => keep({ inPanel: { origin, text: target.value } }),
  });
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    enter("observed");
  };
  return element(
    "div",
    {},
    element(
      "form",
      { class: "line ends-level", onsubmit },
      element("label", { class: "field" }, "A number", box),
      element("button", {}, "Observe"),
      element("button", { type: "button", onclick: () => enter("do") }, "Set, with do()"),
    ),
    node.hasBins && hint("It counts as the bin that it falls into."),
  );
}

export function startEntry() {
  let left = typed.onCard; // by a reload
  on(["view"], () => {
    if (left && !isBuilding()) openEntry(left.node, left.isForced, left.text);
    left = null;
  });
}
