/** Numbers as people read them. */

/**
 * One decimal, but never 0% or 100% for what is merely unlikely or likely.
 * @param {number} p
 */
export function percent(p) {
  if (p === 0 || p > 1 - 1e-14) return `${Math.round(100 * p)}%`;
  if (p < 0.0005) return "<0.1%";
  return p >= 0.9995 ? ">99.9%" : `${(100 * p).toFixed(1)}%`;
}

/**
 * @param {number} value
 * @param {number} digits
 */
export function rounded(value, digits = 4) {
  const near = Number(value.toPrecision(digits));
  return near !== 0 && Math.abs(near) < 1e-4 ? near.toExponential() : String(near);
}

/**
 * From its logarithm, since it may be too small for a number.
 * @param {number} log
 */
export function exponential(log) {
  if (Math.abs(log) < 690) return rounded(Math.exp(log));
  const power = Math.floor(log / Math.LN10);
  return `${Math.exp(log - power * Math.LN10).toFixed(3)}e${power}`;
}

/**
 * A percentage to three digits, however small it is.
 * @param {number} p
 */
export const finePercent = (p) => (p >= 0.1 ? percent(p) : `${rounded(100 * p, 3)}%`);

/**
 * A number to the place of its spread's third digit.
 * @param {number} value
 * @param {number} spread
 */
export function within(value, spread) {
  if (!(spread > 0)) return exact(value);
  const decimals = 2 - Math.floor(Math.log10(spread));
  if (Math.abs(value) < 0.5 * 10 ** -decimals) return "0";
  const size = Math.max(Math.abs(value), spread);
  if (size >= 1e-3 && size < 1e7) return value.toFixed(Math.min(Math.max(decimals, 0), 12));
  const digits = Math.floor(Math.log10(Math.abs(value))) + decimals;
  return value.toExponential(Math.min(Math.max(digits, 0), 12));
}

/** A finding, without the noise of its last bits. @param {number} value */
export const exact = (value) => rounded(value, 12);

/** A utility, where null is what is forbidden. @param {number | null} value */
export function amount(value) {
  if (value === null) return "forbidden";
  const size = Math.abs(value);
  if (size >= 1e12) return value.toExponential(3);
  return size >= 1e4 ? String(Math.round(value)) : rounded(value, 5);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  const number = count < 10 ? rounded(count, 2) : Math.round(count).toLocaleString("en");
  return `${number} ${noun}${number === "1" ? "" : "s"}`;
}
