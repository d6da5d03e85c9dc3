/** Rows of a grid as they are typed. A row stays a draft until it is valid and has been sent. */

import { recall, remember } from "../memory.js";
import { parseNumber, rounded } from "../numbers.js";
import { state } from "../store.js";

/** @import { Grid, Row } from "../types.js" */

const TOLERANCE = 1e-4; // within it, the server scales a row without a word

/** @type {Map<string, string[]>} */
const drafts = new Map(recall("drafts", /** @type {[string, string[]][]} */ ([])));

/**
 * @param {Grid} grid
 * @param {Row} row
 */
const keyOf = (grid, row) =>
  JSON.stringify([state.network.lineage, grid.name, shapeOf(grid.name), row.index]);

/**
 * @param {Grid} grid
 * @param {Row} row
 */
export const draftOf = (grid, row) => drafts.get(keyOf(grid, row));

/**
 * @param {Grid} grid
 * @param {Row} row
 */
export const textsOf = (grid, row) =>
  draftOf(grid, row) ?? row.values.map((value) => rounded(value, 6));

/**
 * @param {Grid} grid
 * @param {Row} row
 * @param {string[] | null} texts Null drops the draft.
 */
export function setDraft(grid, row, texts) {
  if (texts) drafts.set(keyOf(grid, row), texts);
  else drafts.delete(keyOf(grid, row));
  remember("drafts", [...drafts]);
}

/**
 * @param {string} name
 * @param {string} to
 */
export function renameDrafts(name, to) {
  for (const [key, texts] of [...drafts]) {
    const [lineage, own, ...rest] = JSON.parse(key);
    if (own !== name || lineage !== state.network.lineage) continue;
    drafts.delete(key);
    drafts.set(JSON.stringify([lineage, to, ...rest]), texts);
  }
  remember("drafts", [...drafts]);
}

/** The nodes of this network that have a draft. */
export function nodesWithDrafts() {
  const keys = [...drafts.keys()].map((key) => JSON.parse(key));
  const current = keys.filter(([lineage, name, shape]) => {
    return lineage === state.network.lineage && shape === shapeOf(name);
  });
  return [...new Set(current.map(([, name]) => String(name)))];
}

/** A draft outlives a renaming, but not a change in what its row is. @param {string} name */
function shapeOf(name) {
  const family = [...(state.nodes.get(name)?.parents ?? []), name];
  return family.map((each) => state.nodes.get(each)?.states.length).join();
}

/**
 * What is wrong with a row, if anything, and in which cells. A cell that was left as it was shown
 * keeps all its digits.
 * @param {Grid} grid
 * @param {Row} row
 */
export function check(grid, row) {
  const values = textsOf(grid, row).map((text, column) => {
    const stored = row.values[column] ?? 0;
    return text === rounded(stored, 6) ? stored : parseNumber(text);
  });
  const sum = values.reduce((total, value) => total + value, 0);
  const isProper = (/** @type {number} */ value) =>
    grid.cells === "number" ? !Number.isNaN(value) : value >= 0 && value <= 1;
  const faulty = values.map((value) => !isProper(value));
  const canScale = grid.cells === "distribution" && sum > 0 && values.every((value) => value >= 0);
  let fault = "";
  if (values.some(Number.isNaN)) fault = "Each cell needs a number, such as 0.25, 25% or 1/4.";
  else if (faulty.includes(true)) fault = "A probability lies between 0 and 1.";
  else if (grid.cells === "distribution" && Math.abs(sum - 1) > TOLERANCE) {
    fault = `The row sums to ${rounded(sum, 6)}, not 1.`;
    faulty.fill(true);
  }
  return { values, fault, faulty, scaled: canScale ? values.map((value) => value / sum) : null };
}
