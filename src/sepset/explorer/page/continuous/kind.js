/** Continuous variables, which any kind of model may have. */

import { addFace } from "../graph/cards.js";
import { addKind } from "../kinds.js";
import { startEntry } from "./entry.js";
import { numberFace } from "./face.js";

export function startContinuous() {
  addKind("mixed", { invitation: "Click a state to observe it, or a density to type a number." });
  addFace("number", numberFace);
  startEntry();
}
