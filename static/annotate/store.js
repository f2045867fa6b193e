// One participant's corner of localStorage, which all their tabs share. Browsers may refuse it or
// run out of room, and then this page's memory stands in.

export class Store {
  #prefix;
  #area;
  /** @type {Map<string, string>} */
  #memory = new Map();

  /**
   * @param {string} token Only its FNV-1a hash is kept, as the computer may be shared.
   * @param {() => Storage} [area] Another one, such as the sessionStorage that one tab has alone.
   */
  constructor(token, area = () => localStorage) {
    this.#area = area;
    let hash = 0x811c9dc5;
    for (const character of token) hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
    this.#prefix = `flipwise:${(hash >>> 0).toString(36)}:`;
  }

  /**
   * @param {string} key
   * @returns {any} Null if there is nothing readable.
   */
  get(key) {
    const read = () => this.#memory.get(key) ?? this.#area().getItem(this.#prefix + key);
    return attempt(() => JSON.parse(read() ?? "null"), null);
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    const json = JSON.stringify(value);
    try {
      this.#area().setItem(this.#prefix + key, json);
      this.#memory.delete(key);
    } catch {
      this.#memory.set(key, json);
    }
  }

  /** @param {string} key */
  remove(key) {
    this.#memory.delete(key);
    attempt(() => this.#area().removeItem(this.#prefix + key), undefined);
  }

  /** @param {string} key */
  survivesReload(key) {
    return !this.#memory.has(key);
  }

  /**
   * The readable keys that begin with `start`, sorted.
   * @param {string} start
   */
  keys(start) {
    const stored = attempt(() => Object.keys(this.#area()), [])
      .filter((key) => key.startsWith(this.#prefix))
      .map((key) => key.slice(this.#prefix.length));
    const keys = new Set([...stored, ...this.#memory.keys()]);
    return [...keys].filter((key) => key.startsWith(start) && this.get(key)).sort();
  }

  /**
   * Hear of other tabs' changes to the keys that begin with one of `starts`.
   * @param {string[]} starts
   * @param {() => void} listener
   */
  watch(starts, listener) {
    addEventListener("storage", ({ key }) => {
      if (starts.some((start) => key?.startsWith(this.#prefix + start))) listener();
    });
  }
}

/**
 * @template T
 * @param {() => T} action
 * @param {T} otherwise
 */
function attempt(action, otherwise) {
  try {
    return action();
  } catch {
    return otherwise;
  }
}
