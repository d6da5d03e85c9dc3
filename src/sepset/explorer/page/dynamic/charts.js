/** Beliefs over time as polygons, in which each step has an equal share of the width. */

const LEAST_THICKNESS = 0.025;

/** @param {number} share */
const at = (share) => `${+(100 * share).toFixed(2)}%`;

/**
 * The points of a line that is level within each step.
 * @param {number[]} depths From the top, as shares of the height.
 */
const stairs = (depths) =>
  depths.flatMap((y, i) => [i, i + 1].map((x) => `${at(x / depths.length)} ${at(y)}`));

/**
 * For each state, all that lies below the states before it. Drawn in order, they stack.
 * @param {number[][]} rows By step, the probabilities.
 */
export function stack(rows) {
  let depths = rows.map(() => 0);
  return (rows[0] ?? []).map((_, place) => {
    const outline = `${stairs(depths)},100% 100%,0 100%`;
    depths = depths.map((depth, step) => depth + (rows[step]?.[place] ?? 0));
    return outline;
  });
}

/**
 * The `outline` of the mean ± 2 sd, and the mean's own `line`, from `low` to `high`. `slit` is the first with the second cut out.
 * @param {number[][]} rows By step, the mean and the sd.
 */
export function band(rows) {
  // A flat start would squeeze all else into a line, so the widest few may leave the plot.
  const sds = rows.map(([, sd = 0]) => sd).sort((a, b) => a - b);
  const widest = 5 * (sds[Math.floor(0.75 * (sds.length - 1))] || Infinity);
  const reach = rows.flatMap(([mean = 0, sd = 0]) =>
    [-2, 2].map((n) => mean + n * Math.min(sd, widest)),
  );
  const [low, high] = [Math.min(...reach), Math.max(...reach)];
  const depth = (/** @type {number} */ x) =>
    high > low ? Math.min(Math.max(0.04 + (0.92 * (high - x)) / (high - low), 0), 1) : 0.5;
  /** @param {number} n So many sd to each side. */
  const outline = (n) => {
    const edge = (/** @type {number} */ side) =>
      stairs(
        rows.map(([mean = 0, sd = 0]) => depth(mean + side * n * sd) - side * LEAST_THICKNESS),
      );
    return `${edge(1)},${edge(-1).reverse()}`;
  };
  const [wide, line] = [outline(2), outline(0)];
  const closed = (/** @type {string} */ points) => `${points},${points.split(",", 1)}`;
  return { outline: wide, line, slit: `evenodd,${closed(wide)},${closed(line)}`, low, high };
}

/**
 * A tick at each step that has a finding.
 * @param {(number | null)[]} series
 * @param {number} steps
 */
export function ticks(series, steps) {
  const depths = Array.from({ length: steps }, (_, i) => Number((series[i] ?? null) === null));
  return `${stairs(depths)},100% 100%,0 100%`;
}
