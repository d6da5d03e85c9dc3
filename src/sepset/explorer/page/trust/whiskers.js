/**
 * Credible intervals, as whiskers on the bars. They are slower than the beliefs, so they are asked
 * for afterwards, and only for the cards in sight. Any that are for other findings go at once.
 */

import { freshness } from "../beliefs.js";
import { byId } from "../dom.js";
import { cards } from "../graph/cards.js";
import { addLegend } from "../graph/overlays.js";
import { isFar, isInSight } from "../graph/viewport.js";
import { Inquiry } from "../inquiry.js";
import { recall, remember, tabId } from "../memory.js";
import { messageOf, notify } from "../notices.js";
import { call, Refusal, Unreachable } from "../server.js";
import { announce, isBuilding, on, state } from "../store.js";
import { isNetwork } from "./parts.js";

/**
 * @typedef {{name: string, parents: [string, string][], rows: number, share: number}} Reliance
 * @typedef {object} Interval
 * @property {string} name
 * @property {boolean} isMean
 * @property {[value: number, lower: number, upper: number][]} ranges For each state, or the mean.
 * @property {Reliance[]} restsOn
 * @typedef {{intervals: Interval[], notes: string[]}} Intervals
 */

const PAUSE_MILLISECONDS = 150;
const SVG = "http://www.w3.org/2000/svg";
const ROW = 20; // pixels, as styles/graph.css has it

/** @type {Inquiry<boolean>} */
const counts = new Inquiry("has_counts", () => (isNetwork() && !isBuilding() ? {} : null), {
  subject: () => state.network.revision,
});
const legend = addLegend("of-whiskers");

/** The whiskers that are drawn, by node, and the findings and cards that they are for. */
const shown = { tag: "", drawings: /** @type {Map<string, Element | null>} */ (new Map()) };
let areOn = recall("whiskers", true);
let [pause, isAsking, warnedAt] = [0, false, 0];

export const hasCounts = () => counts.isCurrent && counts.answer === true;
export const areWhiskersOn = () => areOn;

export function toggleWhiskers() {
  areOn = !areOn;
  remember("whiskers", areOn);
  announce("panels");
}

const wantedTag = () =>
  areOn && hasCounts() && freshness() === "current"
    ? `${state.network.revision} ${state.view?.subject}`
    : "";

/** @param {Interval} interval */
function draw({ name, ranges }) {
  const strokes = ranges.map(([, lower, upper], place) => {
    const [left, right, y] = [100 * lower, 100 * upper, ROW * place + 2];
    return upper > lower ? `M${left} ${y - 2}v4M${left} ${y}H${right}M${right} ${y - 2}v4` : "";
  });
  const [drawing, path] = [
    document.createElementNS(SVG, "svg"),
    document.createElementNS(SVG, "path"),
  ];
  drawing.classList.add("whiskers");
  drawing.setAttribute("viewBox", `0 0 100 ${ROW * ranges.length}`);
  drawing.setAttribute("preserveAspectRatio", "none");
  drawing.setAttribute("height", String(ROW * ranges.length));
  drawing.ariaHidden = "true"; // the Trust panel has them as numbers
  path.setAttribute("d", strokes.join(""));
  drawing.append(path);
  cards.get(name)?.box.append(drawing);
  shown.drawings.set(name, drawing);
}

/** The nodes in sight that have bars, no sure state, and no whiskers yet. */
const lacking = () =>
  (isFar() ? [] : state.network.nodes.filter(isInSight))
    .filter(({ name, states }) => states?.length > 0 && !shown.drawings.has(name))
    .map(({ name }) => name)
    .filter((name) => (state.findings.get(name)?.kind ?? "soft") === "soft");

/** Say what qualifies the whiskers, but not again at every click. @param {string[]} notes */
function warn(notes) {
  if (!notes.length || warnedAt === state.network.revision) return;
  warnedAt = state.network.revision;
  for (const note of notes) notify(note);
}

/** The server answers only at the revision that is sent, which is what makes the tag true. */
async function fill() {
  const [tag, names] = [wantedTag(), lacking()];
  if (isAsking || !tag || tag !== shown.tag || !names.length) return;
  isAsking = true;
  try {
    /** @type {Intervals} */
    const found = await call("ask/intervals", {
      names,
      tab: tabId,
      revision: state.view?.revision,
    });
    if (tag === wantedTag() && tag === shown.tag) {
      found.intervals.forEach(draw);
      warn(found.notes);
    }
  } catch (error) {
    const isPassing = error instanceof Unreachable || (error instanceof Refusal && error.isStale);
    if (isPassing) return fillSoon();
    if (tag === shown.tag) for (const name of names) shown.drawings.set(name, null);
    warn([`There are no intervals. ${messageOf(error)}`]);
  } finally {
    isAsking = false;
  }
  if (tag === wantedTag()) fill();
  else fillSoon();
}

function fillSoon() {
  clearTimeout(pause);
  if (shown.tag) pause = setTimeout(fill, PAUSE_MILLISECONDS);
}

function update() {
  if (freshness() !== "waiting") counts.refresh();
  legend.hidden = !(areOn && hasCounts());
  if (wantedTag() === shown.tag) return;
  for (const drawing of shown.drawings.values()) drawing?.remove();
  shown.drawings.clear();
  shown.tag = wantedTag();
  fillSoon();
}

export function startWhiskers() {
  legend.textContent = "95% credible interval";
  on(["beliefs", "marks", "mode", "panels"], update);
  new MutationObserver(fillSoon).observe(byId("world"), { attributeFilter: ["style"] });
  new ResizeObserver(fillSoon).observe(byId("canvas"));
}
