/** Messages above the graph. They stay until they are dismissed, or the next change succeeds. */

import { byId, element } from "./dom.js";

/**
 * @param {string} message
 * @param {"status" | "alert"} role
 */
export function notify(message, role = "status") {
  const dismiss = { class: "remove", "aria-label": "Dismiss", onclick: () => notice.remove() };
  /** @type {HTMLElement} */
  const notice = element(
    "p",
    { class: "notice", role },
    element("span", {}, message),
    element("button", dismiss, "×"),
  );
  byId("notices").append(notice);
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

export const clearNotices = () => byId("notices").replaceChildren();
