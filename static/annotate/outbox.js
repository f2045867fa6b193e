// Delivers a participant's requests in order, through outages and reloads. Every request must be
// idempotent: one whose answer was lost is sent again. No DOM here, and nothing about flips.

/**
 * @typedef {{method: string, path: string, body?: any}} Request
 * @typedef {{status: number, detail: string | undefined}} Refusal
 * @typedef {"idle" | "sending" | "waiting"} Status "waiting" lasts from a failure to an answer.
 */

/**
 * @template S The state with which the server answers.
 * @typedef {object} Listener
 * @property {(state: S, request: Request | null) => void} onState The request is null after `refresh`.
 * @property {(refusal: Refusal, request: Request) => void} onRefusal
 * @property {(status: Status) => void} onStatus
 */

const TIMEOUT_MS = 15_000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 10_000;

/** A random UUID. crypto.randomUUID is missing on plain-http hosts. */
export function uuid() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** @template S */
export class Outbox {
  #server;
  #store;
  #listener;
  /** @type {{key: string, request: Request}[]} */
  #queue;
  #delivering = false;
  #sent = 0;
  #wake = () => {};

  /**
   * @param {{api: string, token: string}} server
   * @param {import("./store.js").Store} store
   * @param {Listener<S>} listener
   */
  constructor(server, store, listener) {
    this.#server = server;
    this.#store = store;
    this.#listener = listener;
    this.#queue = store
      .keys("outbox:")
      .map((key) => ({ key, request: store.get(key) }))
      .filter(({ request }) => request);
  }

  /** Whether any request still lacks an answer. */
  get busy() {
    return this.#queue.length > 0;
  }

  get pending() {
    return this.#queue.map(({ request }) => request);
  }

  /** Whether all such requests would survive a reload. */
  get durable() {
    return this.#queue.every(({ key }) => this.#store.get(key));
  }

  /** @param {Request} request */
  send(request) {
    // A key for each request, so that two tabs never overwrite each other's. Keys sort by age.
    const key = `outbox:${Date.now()}:${String(this.#sent++).padStart(6, "0")}:${uuid()}`;
    this.#store.set(key, request);
    this.#queue.push({ key, request });
    if (!this.#delivering) this.#deliver();
  }

  /** Send what an earlier page left behind, or cut short the wait for the next try. */
  flush() {
    if (this.#delivering) this.#wake();
    else if (this.busy) this.#deliver();
  }

  /** Ask for the current state, which another tab may have changed. */
  async refresh() {
    if (this.busy) return this.flush();
    const sent = this.#sent;
    const answer = await this.#ask({ method: "GET", path: "state/" });
    // A save made in the meantime brings a newer state, which this one must not replace.
    if (answer?.ok && sent === this.#sent) this.#listener.onState(answer.body, null);
  }

  async #deliver() {
    this.#delivering = true;
    let conflict = false;
    while (this.busy) {
      const { key, request } = this.#queue[0];
      const { ok, status, body } = await this.#insist(request);
      this.#queue.shift();
      this.#store.remove(key);
      conflict = status === 409;
      if (ok) this.#listener.onState(body, request);
      else this.#listener.onRefusal({ status, detail: body?.detail }, request);
    }
    this.#delivering = false;
    this.#listener.onStatus("idle");
    if (conflict) await this.refresh();
  }

  /** @param {Request} request */
  async #insist(request) {
    this.#listener.onStatus("sending");
    for (let delay = FIRST_RETRY_MS; ; delay = Math.min(2 * delay, LONGEST_RETRY_MS)) {
      const answer = await this.#ask(request);
      if (answer) return answer;
      this.#listener.onStatus("waiting");
      await new Promise((resolve) => {
        // The jitter keeps everyone from returning at once to a server that has just restarted.
        const timer = setTimeout(resolve, delay * (0.5 + Math.random() / 2));
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
  }

  /**
   * The server's verdict, or null if it gave none and the request is worth repeating.
   * @param {Request} request
   */
  async #ask({ method, path, body }) {
    try {
      const response = await fetch(this.#server.api + path, {
        method,
        headers: {
          Accept: "application/json",
          Authorization: `Bearer ${this.#server.token}`,
          "Content-Type": "application/json",
        },
        body: JSON.stringify(body),
        cache: "no-store",
        redirect: "error",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      const { ok, status } = response;
      if (status >= 500 || status === 408 || status === 429) return null;
      // A success that is not JSON came from something in between, such as a Wi-Fi login page.
      return { ok, status, body: await (ok ? response.json() : response.json().catch(() => null)) };
    } catch {
      return null;
    }
  }
}
