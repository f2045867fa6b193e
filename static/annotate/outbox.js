// Delivers a participant's requests in order, through outages and reloads. The queue is in the
// store, so all tabs share it and any of them may send its head. Every request must therefore be
// idempotent. No DOM here, and nothing about flips or labels.

/**
 * `about` is what the person is shown if the request is refused. It is null if the request holds
 * no answer, so that nothing can be lost with it.
 * @typedef {{texts: string[], answer: string}} About
 * @typedef {{method: string, path: string, body?: any, about?: About | null}} Request
 * @typedef {{key: string, about?: About, code?: string, detail?: string}} Notice
 */

export const QUEUED = "outbox:";
/** Under this, a refused request leaves its Notice, then "read". Or "harmless" from the start. */
export const REFUSED = "refused:";

const TIMEOUT_MS = 15_000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 10_000;
const OTHER_TAB_MS = 2000;

/** A random UUID. crypto.randomUUID is missing on plain-http hosts. */
export function uuid() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return hex.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export class Outbox {
  /** @type {Request | null} The latest request that was answered, if it was accepted. */
  accepted = null;
  #server;
  #store;
  #onChange;
  /** @type {Map<string, Request>} What has been queued since the state was fetched. */
  #since = new Map();
  #delivering = false;
  #failing = false;
  #stale = false;
  /** Rises with anything that outdates a state which is still on its way. */
  #version = 0;
  #wake = () => {};

  /**
   * @param {Boot} server
   * @param {import("./store.js").Store} store
   * @param {() => void} onChange
   */
  constructor(server, store, onChange) {
    this.#server = server;
    this.#store = store;
    this.#onChange = onChange;
    /** The server's last whole state, with the stage and the bonus of any later answer. */
    this.state = server.state;
  }

  /** Whether any request still lacks an answer. */
  get busy() {
    return this.#store.keys(QUEUED).length > 0;
  }

  /** "waiting" lasts from a failure to an answer. */
  get status() {
    if (!this.busy) return "idle";
    return this.#failing ? "waiting" : "sending";
  }

  /** Whether all unanswered requests would survive a reload. */
  get durable() {
    return this.#store.keys(QUEUED).every((key) => this.#store.survivesReload(key));
  }

  /** The requests that `state` may not know of, in order, without those that were refused. */
  get requests() {
    const queued = this.#queued();
    return [...this.#since]
      .filter(([key]) => !this.#store.get(REFUSED + key))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([key, request]) => ({ ...request, unsent: queued.includes(key) }));
  }

  /** @returns {Notice[]} The refusals that the person has not yet read. */
  get notices() {
    return this.#refusals.filter((refusal) => typeof refusal === "object");
  }

  /** Whether the server has every answer that this browser was ever given. */
  get allSaved() {
    return !this.busy && this.#refusals.every((refusal) => refusal === "harmless");
  }

  get #refusals() {
    return this.#store.keys(REFUSED).map((key) => this.#store.get(key));
  }

  /** @param {Notice} notice */
  markRead({ key }) {
    this.#store.set(REFUSED + key, "read");
    this.#onChange();
  }

  /** @param {Request[]} requests */
  send(...requests) {
    this.#queued();
    for (const request of requests) {
      // Keys sort by age, even if the clock is put back.
      const times = [...this.#since.keys()].map((key) => Number(key.split(":")[1]) + 1);
      const key = `${QUEUED}${Math.max(Date.now(), ...times)}:${uuid()}`;
      this.#store.set(key, request);
      this.#since.set(key, request);
    }
    this.#version++;
    this.#onChange();
    if (!this.#delivering) this.#deliver();
  }

  /** Send what is queued without waiting for the next try, then fetch the whole state. */
  async refresh() {
    this.#stale = true;
    if (this.#delivering) return this.#wake();
    if (this.busy) return this.#deliver();
    const version = ++this.#version;
    const answer = await this.#ask({ method: "GET", path: "state/" });
    const isLatest = () => version === this.#version;
    if (!answer) setTimeout(() => isLatest() && this.refresh(), LONGEST_RETRY_MS);
    if (!answer?.ok || !isLatest() || this.busy) return;
    this.state = answer.body;
    this.#since.clear();
    this.#stale = false;
    this.#onChange();
  }

  /** Another tab has changed the queue. It gets a moment to send, and may have closed by then. */
  sync() {
    const version = ++this.#version;
    this.#stale = true;
    this.#onChange();
    if (this.busy) setTimeout(() => version === this.#version && this.refresh(), OTHER_TAB_MS);
    else this.refresh();
  }

  /** The keys of the queue. Its requests are remembered, since another tab may take them away. */
  #queued() {
    const keys = this.#store.keys(QUEUED);
    for (const key of keys) {
      const request = this.#store.get(key);
      if (request) this.#since.set(key, request);
    }
    return keys;
  }

  async #deliver() {
    this.#delivering = true;
    let delay = FIRST_RETRY_MS;
    for (let key; (key = this.#queued()[0]); ) {
      const request = this.#since.get(key);
      const answer = request && (await this.#ask(request));
      if (answer) this.#settle(key, request, answer);
      this.#failing = !answer;
      this.#onChange();
      if (!answer) await this.#pause(delay);
      delay = answer ? FIRST_RETRY_MS : Math.min(2 * delay, LONGEST_RETRY_MS);
    }
    this.#delivering = this.#failing = false;
    if (this.#stale) await this.refresh();
  }

  /**
   * @param {string} key
   * @param {Request} request
   * @param {{ok: boolean, body: any}} answer
   */
  #settle(key, request, { ok, body }) {
    this.accepted = ok ? request : null;
    this.#stale ||= !ok;
    // If another tab has had an answer first, this one is to a late copy, and means nothing.
    if (!this.#store.get(key)) return;
    if (ok) {
      this.state = { ...this.state, stage: body.stage, bonus: body.bonus };
    } else {
      const notice = { key, about: request.about, code: body.code, detail: body.detail };
      this.#store.set(REFUSED + key, request.about === null ? "harmless" : notice);
    }
    this.#store.remove(key);
  }

  /** @param {number} delay */
  #pause(delay) {
    return new Promise((resolve) => {
      // The jitter keeps everyone from returning at once to a server that has just restarted.
      const timer = setTimeout(resolve, delay * (0.5 + Math.random() / 2));
      this.#wake = () => resolve(clearTimeout(timer));
    });
  }

  /**
   * Flipwise's verdict, or null if it gave none and the request is worth repeating.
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
      const { ok, status, headers } = response;
      // Without the header, a proxy or a Wi-Fi login page has answered in Flipwise's place.
      if (!headers.has("Flipwise-Reply") || status >= 500 || status === 429) return null;
      return { ok, body: await response.json() };
    } catch {
      return null;
    }
  }
}
