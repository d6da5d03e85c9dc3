/** Dynamic networks. The cards show one step, and the timeline all of them. */

import { element } from "../dom.js";
import { addKind } from "../kinds.js";
import { announce, nameOf } from "../store.js";
import { act } from "../sync.js";
import { offerSequences, startSequences } from "./sequences.js";
import { beliefsAtStep, findingAtStep, step } from "./step.js";
import { startTimeline } from "./timeline.js";

/** @import { Variable } from "../types.js" */

/** @param {Variable} node */
function settings({ id, isStatic }) {
  async function onchange() {
    await act("set_static", () => ({ name: nameOf(id), static: !isStatic }));
    announce("panels"); // which takes a refused tick back
  }
  const box = element("input", { type: "checkbox", checked: isStatic, onchange });
  return [element("p", {}, element("label", {}, box, " Static: one value for the whole sequence"))];
}

export function startDynamic() {
  addKind("dynamic", {
    invitation: "Choose a step in the timeline, and click a state to observe it there.",
    beliefsOnCards: beliefsAtStep,
    findingOnCard: findingAtStep,
    observing: (action) => [`${action}_at`, { step: step() }],
    settings,
    lags: [0, 1, 2, 3, 4, 5, 6, 7, 12],
    takeTable: offerSequences,
  });
  startTimeline();
  startSequences();
}
