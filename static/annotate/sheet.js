// Where a person stands in a label study. It runs ahead of the server, so nobody waits between
// items, and it turns each action into the request that tells the server. No DOM here.

/** @typedef {import("./outbox.js").Request} Request */

export class Sheet {
  #items;
  #correcting = false;

  /**
   * @param {LabelItem[]} items As the server last knew them.
   * @param {Request[]} pending What it has not yet confirmed.
   */
  constructor(items, pending) {
    this.#items = structuredClone(items);
    for (const request of pending) this.#apply(request);
  }

  /** The item on screen, unless all are done. */
  get current() {
    return this.#correcting ? this.#last : this.next;
  }

  get next() {
    return this.#items.find(({ done }) => !done);
  }

  get canCorrect() {
    return !this.#correcting && Boolean(this.#last?.answer) && !this.#last?.lesson;
  }

  get #last() {
    return this.#items.filter(({ done }) => done).at(-1);
  }

  correct() {
    if (this.canCorrect) this.#correcting = true;
  }

  /**
   * @param {LabelItem} item
   * @param {string | null} answer
   * @param {number} milliseconds
   */
  answer(item, answer, milliseconds) {
    const revision = item.answer ? item.answer.revision + 1 : 0;
    const body = { answer, revision, milliseconds };
    return this.#apply({ method: "PUT", path: `assignments/${item.id}/judgement/`, body });
  }

  /**
   * @param {LabelItem} item
   * @param {object} body
   */
  report(item, body) {
    return this.#apply({ method: "PUT", path: `assignments/${item.id}/report/`, body });
  }

  /** @param {Request} request */
  #apply(request) {
    const [, id, action] = request.path.split("/");
    const item = this.#items.find((each) => String(each.id) === id);
    if (item) item.done = true;
    if (item && action === "judgement") {
      item.answer = { label: request.body.answer, revision: request.body.revision };
    }
    this.#correcting = false;
    return request;
  }
}
