/** What only the page knows, such as the view and half-typed rows, kept through a reload. */

/** @param {string} key */
const slot = (key) => `${location.pathname}${key}`;

/**
 * @template T
 * @param {string} key
 * @param {T} otherwise
 * @returns {T}
 */
export function recall(key, otherwise) {
  return JSON.parse(sessionStorage.getItem(slot(key)) ?? "null") ?? otherwise;
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value) {
  sessionStorage.setItem(slot(key), JSON.stringify(value));
}
