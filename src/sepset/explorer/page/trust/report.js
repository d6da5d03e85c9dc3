/** The report, as a download. */

import { element } from "../dom.js";
import { download } from "../files.js";
import { tabId } from "../memory.js";
import { messageOf } from "../notices.js";
import { hint, tickBox } from "../panels/parts.js";
import { targetChooser, targetNames } from "../panels/targets.js";
import { call } from "../server.js";
import { announce, state } from "../store.js";
import { networkAndTable, reading, tableLine } from "./table.js";

let [isValidated, isWriting] = [true, false];
/** Why the last report failed, and what it was to be of. */
let complaint = { text: "", subject: "" };

const about = () => ({ reading: isValidated ? reading() : null, targets: targetNames() });
const subject = () => JSON.stringify([networkAndTable(), about()]);

function toggleValidation() {
  isValidated = !isValidated;
  announce("panels");
}

async function write() {
  if (isWriting) return;
  [isWriting, complaint] = [true, { text: "", subject: subject() }];
  announce("panels");
  const name = `${state.network.name} report.html`;
  const caller = { tab: tabId, revision: state.view?.revision };
  try {
    download(name, await call("ask/report", { ...caller, ...about() }));
  } catch (error) {
    complaint.text = messageOf(error);
  }
  isWriting = false;
  announce("panels");
}

/** @type {import("../panels/parts.js").Panel} */
export const reportView = {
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
    complaint.text &&
      complaint.subject === subject() &&
      element("p", { class: "problem", role: "alert" }, complaint.text),
  ],
};
