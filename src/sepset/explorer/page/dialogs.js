/** What the dialogs have in common. */

import { find } from "./dom.js";
import { messageOf } from "./notices.js";

export class Dialog {
  #complaint = "";

  /** @param {string} id */
  constructor(id) {
    this.box = find(`#${id}`, HTMLDialogElement);
    this.form = find("form", HTMLFormElement, this.box);
    find("[data-closes]", HTMLElement, this.box).onclick = () => this.box.close();
  }

  /** @param {string} name */
  field = (name) => find(`[name=${name}]`, HTMLInputElement, this.form);

  open() {
    this.complain("");
    if (!this.box.open) this.box.showModal();
  }

  /** @param {string} message */
  complain(message) {
    this.#complaint = message;
    const line = this.box.querySelector("form > .problem");
    if (line instanceof HTMLElement)
      Object.assign(line, { textContent: message, hidden: !message });
  }

  /**
   * The dialog closes when the work is done, or stays open with the reason why it failed.
   * @param {(values: FormData, button: HTMLElement | null) => Promise<unknown>} work
   */
  onSubmit(work) {
    this.form.onsubmit = async (event) => {
      event.preventDefault();
      this.complain("");
      try {
        await work(new FormData(this.form), event.submitter);
        if (!this.#complaint) this.box.close(); // a job may fail before its start is confirmed
      } catch (error) {
        this.complain(messageOf(error));
      }
    };
  }
}
