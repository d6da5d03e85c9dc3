/** The report, as a download. */

import { element } from "../dom.js";
import { download } from "../files.js";
import { tabId } from "../memory.js";
import { messageOf } from "../notices.js";
import { hint } from "../panels/parts.js";
import { targetChooser, targetNames } from "../panels/targets.js";
import { call } from "../server.js";
import { announce, state } from "../store.js";
import { tickBox } from "./parts.js";
import { reading, tableLine } from "./table.js";

let [isValidated, isWriting] = [true, false];
let complaint = "";

function toggleValidation() {
  [isValidated, complaint] = [!isValidated, ""];
  announce("panels");
}

async function write() {
  if (isWriting) return;
  [isWriting, complaint] = [true, ""];
  announce("panels");
  const name = `${state.network.name} report.html`;
  const caller = { tab: tabId, revision: state.view?.revision };
  const about = { reading: isValidated ? reading() : null, targets: targetNames() };
  try {
    download(name, await call("ask/report", { ...caller, ...about }));
  } catch (error) {
    complaint = messageOf(error);
  }
  isWriting = false;
  announce("panels");
}

/** @type {import("../panels/parts.js").Panel} */
export const reportView = {
  open() {
    complaint = "";
  },
  draw: () => [
    hint(
      "One page for someone else to read or print: the picture, the arcs' strengths, every table, and the Python that repeats it.",
    ),
    element(
      "div",
      {},
      tableLine("With a table, it has a validation too."),
      reading() && tickBox("Validate on this table", isValidated, toggleValidation),
      isValidated && reading() && targetChooser(),
    ),
    element(
      "p",
      {},
      element(
        "button",
        { class: "primary", "aria-disabled": String(isWriting), onclick: write },
        isWriting ? "Writing…" : "Download the report",
      ),
    ),
    complaint && element("p", { class: "problem", role: "alert" }, complaint),
  ],
};
