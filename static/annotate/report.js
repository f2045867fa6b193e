// The form with which a participant passes over a broken or impossible item.

import { byId, onPress } from "./dom.js";

export class ReportForm {
  #root = /** @type {HTMLDetailsElement} */ (byId("report"));
  #comment = /** @type {HTMLInputElement} */ (byId("report-comment"));

  /** @param {(report: {problem: string, comment: string}) => void} onReport */
  constructor(onReport) {
    for (const button of this.#root.querySelectorAll("button")) {
      onPress(button, () => onReport({ problem: button.value, comment: this.#comment.value }));
    }
    this.#comment.form?.addEventListener("submit", (event) => event.preventDefault());
  }

  /** @param {boolean} hidden */
  set hidden(hidden) {
    this.#root.hidden = hidden;
  }

  reset() {
    this.#root.open = false;
    this.#comment.value = "";
  }
}
