/** A panel that has several views, and the row of buttons that chooses among them. */

import { element } from "../dom.js";
import { recall, remember } from "../memory.js";
import { announce } from "../store.js";

/** @import { Panel } from "./parts.js" */

/** @implements {Panel} */
export class Switcher {
  /**
   * @param {string} name
   * @param {Record<string, Panel>} views By their titles. At least one must always apply.
   * @param {() => boolean} applies
   */
  constructor(name, views, applies) {
    this.name = name;
    this.views = views;
    this.applies = applies;
    this.chosen = recall(`view of ${name}`, "");
  }

  get #titles() {
    return Object.keys(this.views).filter((title) => this.views[title]?.applies?.() ?? true);
  }

  get #title() {
    return this.#titles.includes(this.chosen) ? this.chosen : (this.#titles[0] ?? "");
  }

  get #view() {
    return /** @type {Panel} */ (this.views[this.#title]);
  }

  get inquiry() {
    return this.#view.inquiry;
  }

  open = () => this.#view.open?.();
  pick = (/** @type {number} */ id) => this.#view.pick?.(id);
  trail = () => this.#view.trail?.() ?? null;

  /** @param {string} title */
  choose(title) {
    this.chosen = title;
    remember(`view of ${this.name}`, title);
  }

  /** Whether this view is the one in the side panel now. @param {string} title */
  shows = (title) =>
    document.querySelector(`#panel > div > [data-key="${this.name}: ${title}"]`) !== null;

  draw() {
    const buttons = this.#titles.map((title) => {
      const onclick = () => {
        this.choose(title);
        this.open();
        announce("panels");
      };
      const looks = { "data-key": title, "aria-pressed": String(title === this.#title) };
      return element("button", { ...looks, onclick }, title);
    });
    return [
      element("div", { class: "switcher", role: "group", "aria-label": "View" }, ...buttons),
      element("div", { "data-key": `${this.name}: ${this.#title}` }, ...this.#view.draw()),
    ];
  }
}
