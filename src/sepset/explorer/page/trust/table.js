/** This tab's table of data, as the Trust panel names it and asks about it. */

import { element } from "../dom.js";
import { choose } from "../files.js";
import { holdTable, plan, uploads } from "../held-table.js";
import { showLearningDialog } from "../learning/dialog.js";
import { hint } from "../panels/parts.js";
import { announce, state } from "../store.js";

/** How the table is read, for a call to the server. Null if there is none. */
export const reading = () => (state.view?.table ? plan() : null);

/** All that an answer about the network and the table depends on, beside its parameters. */
export const networkAndTable = () => [state.network.revision, uploads];

const chooseTable = () => choose(async (file) => (await holdTable(file)) && announce("panels"));

/** The table's name and the ways to change it, or the way to get one. @param {string} purpose */
export function tableLine(purpose) {
  const name = state.view?.table;
  const chooser = { "data-key": "table", onclick: chooseTable };
  if (!name)
    return element(
      "div",
      {},
      hint(`${purpose} Drop one on the page, or:`),
      element("button", chooser, "Choose a table…"),
    );
  return element(
    "div",
    { class: "line held-table" },
    element("strong", { title: name }, name),
    element("button", { class: "link", onclick: () => showLearningDialog() }, "How it is read…"),
    element("button", { class: "link", ...chooser }, "Change…"),
  );
}
