// Tells the participant how their saves are faring, and what was not kept.

import { byId, element, onPress } from "./dom.js";
import { gettext } from "./language.js";

/** @typedef {import("./outbox.js").Outbox} Outbox */

export class StatusLine {
  #outbox;
  /** @type {{kind: string, text: string} | null} The page's own word, until the person acts. */
  #remark = null;
  /** @type {unknown} The accepted request that needs no more mention. */
  #known = null;
  #notices = "";

  /** @param {Outbox} outbox */
  constructor(outbox) {
    this.#outbox = outbox;
    onPress(byId("retry"), () => outbox.refresh());
  }

  /**
   * @param {"done" | "problem"} kind
   * @param {string} text
   */
  say(kind, text) {
    this.#remark = { kind, text };
    this.show();
  }

  /** The person has gone on to something else. */
  clear() {
    [this.#remark, this.#known] = [null, this.#outbox.accepted];
    this.show();
  }

  show() {
    const { kind, text } = this.#line();
    byId("status").dataset.kind = kind;
    byId("retry").hidden = kind !== "waiting";
    // Writing the same words again would make a screen reader repeat them at every retry.
    if (byId("status-text").textContent !== text) byId("status-text").textContent = text;
    this.#showNotices();
  }

  #line() {
    const { status, durable, accepted, notices } = this.#outbox;
    if (this.#remark?.kind === "problem") return this.#remark;
    if (status === "sending") return { kind: status, text: gettext("Saving…") };
    if (status === "waiting") {
      const text = durable
        ? gettext("Not saved yet. Your work is kept while we reconnect…")
        : gettext("Not saved yet. Keep this page open while we reconnect…");
      return { kind: status, text };
    }
    if (accepted && accepted !== this.#known && !notices.length) {
      const withdrawn = accepted.method === "DELETE" && accepted.path.includes("/rewrites/");
      return { kind: "done", text: withdrawn ? gettext("Rewrite withdrawn.") : gettext("Saved.") };
    }
    return this.#remark ?? { kind: "", text: "" };
  }

  #showNotices() {
    const { notices } = this.#outbox;
    const keys = notices.map(({ key }) => key).join();
    if (keys === this.#notices) return;
    this.#notices = keys;
    byId("notices").replaceChildren(...notices.map((notice) => this.#notice(notice)));
    if (notices.length) byId("notices").scrollIntoView({ block: "nearest" });
  }

  /** @param {import("./outbox.js").Notice} notice */
  #notice(notice) {
    const quote = (/** @type {string} */ text) => {
      return element("p", { class: "quoted", dir: "auto", translate: "no" }, text);
    };
    const label = (/** @type {string} */ text) => element("p", { class: "label" }, text);
    const { about, code, detail } = notice;
    // These two come from the framework, in English and in a programmer's words.
    const isTechnical = !detail || code === "invalid" || code === "parse_error";
    const reason = isTechnical ? gettext("The server could not read it.") : detail;
    const button = element("button", { type: "button", class: "button" }, gettext("I have read this"));
    onPress(button, () => this.#outbox.markRead(notice));
    return element(
      "div",
      { class: "notice" },
      element("p", {}, element("strong", {}, gettext("This answer was not kept.")), " ", reason),
      ...(about?.texts.length ? [label(gettext("Text")), ...about.texts.map(quote)] : []),
      ...(about ? [label(gettext("Your answer")), quote(about.answer)] : []),
      button,
    );
  }
}
