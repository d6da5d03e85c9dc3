/** The Trust panel, and the ways to it from the dialog that a dropped table opens. */

import { byId, element, find } from "../dom.js";
import { Switcher } from "../panels/switcher.js";
import { addPanel, showPanel } from "../panels/tabs.js";
import { announce, on, setMode, state } from "../store.js";
import { casesView, showCase, startCases } from "./cases.js";
import { intervalsView } from "./intervals.js";
import { isNetwork } from "./parts.js";
import { reportView } from "./report.js";
import { startStrengths, strengthsView } from "./strengths.js";
import { validationView } from "./validation.js";
import { startWhiskers } from "./whiskers.js";

const applies = () => isNetwork() && state.nodes.size > 0;

const panel = new Switcher(
  "trust",
  {
    Intervals: intervalsView,
    Arcs: strengthsView,
    Validate: validationView,
    Cases: casesView,
    Report: reportView,
  },
  applies,
);

function offerInDialog() {
  const dialog = find("#data-dialog", HTMLDialogElement);
  /** @type {(text: string, view: string) => HTMLElement} */
  const way = (text, view) => {
    const onclick = () => {
      dialog.close();
      setMode("ask");
      panel.choose(view);
      showPanel("Trust");
      byId("panel").focus();
      if (view === "Cases") showCase();
    };
    return element("button", { type: "button", onclick }, text);
  };
  const ways = element(
    "div",
    { class: "group other-uses" },
    element("span", {}, "Or keep the network, and"),
    way("Validate it", "Validate"),
    way("Step through the rows", "Cases"),
  );
  find(".buttons", HTMLElement, dialog).prepend(ways);
  on(["network"], () => {
    ways.hidden = !applies();
  });
  dialog.addEventListener("close", () => announce("panels")); // the table may be another now
}

export function startTrust() {
  addPanel("Trust", panel);
  startWhiskers();
  startStrengths();
  startCases(() => panel.shows("Cases"));
  offerInDialog();
}
