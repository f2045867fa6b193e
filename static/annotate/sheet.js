// Where a person stands among their items. It runs ahead of the server, so that nobody waits and
// work goes on offline. No DOM here.

/** @typedef {import("./outbox.js").Request & {unsent?: boolean}} Request */

export class Sheet {
  handedIn = false;
  /** @type {SheetItem | undefined} The item that was done last. */
  #last;

  /**
   * @param {SheetItem[]} items As the server last gave them.
   * @param {Request[]} requests Those that it may not have had by then.
   */
  constructor(items, requests) {
    this.items = items.map((item) => ({ ...item }));
    this.#last = this.items.find(({ done }) => done);
    for (const request of requests) this.#apply(request);
  }

  get open() {
    return this.items.filter(({ done }) => !done);
  }

  /** The item whose label can still be corrected. */
  get correctable() {
    return !this.handedIn && this.#last?.answer && !this.#last.lesson ? this.#last : undefined;
  }

  /** The item whose report can still be undone. */
  get skipped() {
    return !this.handedIn && this.#last?.report ? this.#last : undefined;
  }

  /** @param {Request} request */
  #apply({ method, path, body, unsent }) {
    const [, id, action, key] = path.split("/");
    const item = this.items.find((each) => String(each.id) === id);
    if (path === "hand-in/") this.handedIn = this.open.length === 0;
    if (!item) return;
    if (action === "rewrites") {
      const others = item.rewrites.filter((rewrite) => rewrite.id !== key);
      const saved = method === "PUT" ? [{ id: key, edits: body.edits, unsent }] : [];
      item.rewrites = [...others, ...saved];
    }
    if (action === "judgement") item.answer = { label: body.answer, revision: body.revision };
    if (action === "report" && method === "PUT") item.report = body.key;
    if (action === "report" && method === "DELETE") {
      Object.assign(item, { done: false, report: undefined });
      this.#last = undefined;
    } else if (action === "rewrites" || action === "finish") {
      if ((action === "finish" || body?.finish) && item.rewrites.length) this.#close(item);
    } else {
      this.#close(item);
    }
  }

  /** @param {SheetItem} item */
  #close(item) {
    item.done = true;
    this.#last = item;
  }
}
