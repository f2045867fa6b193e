// Tells the participant how their saves are faring, and retries when that is likely to help.

import { byId, onPress } from "./dom.js";

export class StatusLine {
  #root = byId("status");
  #text = byId("status-text");
  #retry = byId("retry");
  #outbox;

  /** @param {import("./outbox.js").Outbox<any>} outbox */
  constructor(outbox) {
    this.#outbox = outbox;
    onPress(this.#retry, () => outbox.flush());
    addEventListener("online", () => outbox.refresh());
    // Back from another tab or window, or by the back button: this page may be out of date.
    addEventListener("focus", () => outbox.refresh());
    addEventListener("pageshow", ({ persisted }) => persisted && outbox.refresh());
    addEventListener("beforeunload", (event) => {
      if (!outbox.durable) event.preventDefault();
    });
  }

  /**
   * @param {"" | "sending" | "waiting" | "done" | "problem"} kind
   * @param {string} text
   */
  say(kind, text) {
    // Writing the same words again would make a screen reader repeat them at every retry.
    if (kind === "waiting" && this.#root.dataset.kind === kind) return;
    this.#root.dataset.kind = kind;
    this.#text.textContent = text;
    this.#retry.hidden = kind !== "waiting";
    if (kind === "waiting" || kind === "problem") this.#root.scrollIntoView({ block: "nearest" });
  }

  clear() {
    this.say("", "");
  }

  /** Explain why the page has changed by itself, unless a refusal is already doing so. */
  caughtUp() {
    if (this.#root.dataset.kind === "problem") return;
    this.say("done", gettext("Updated with your work from another tab or device."));
  }

  /** @param {import("./outbox.js").Status} status */
  report(status) {
    if (status === "sending") this.say(status, gettext("Saving…"));
    if (status !== "waiting") return;
    const text = this.#outbox.durable
      ? gettext("Not saved yet. Your work is kept while we reconnect…")
      : gettext("Not saved yet. Keep this page open while we reconnect…");
    this.say(status, text);
  }

  /** @param {import("./outbox.js").Refusal} refusal */
  refused({ status, detail }) {
    if (status === 401 || status === 403) {
      this.say("problem", gettext("Not saved. Please open your study link again."));
    } else {
      this.say("problem", detail ?? gettext("Not saved. Please reload the page and try again."));
    }
  }
}
