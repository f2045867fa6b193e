// One participant's corner of localStorage. Browsers may refuse it or run out of room, so every
// method carries on without it.

export class Store {
  #prefix;

  /** @param {string} token Only its FNV-1a hash is kept, as the computer may be shared. */
  constructor(token) {
    let hash = 0x811c9dc5;
    for (const character of token) hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
    this.#prefix = `flipwise:${(hash >>> 0).toString(36)}:`;
  }

  /**
   * @param {string} key
   * @returns {any} Null if there is nothing readable.
   */
  get(key) {
    return attempt(() => JSON.parse(localStorage.getItem(this.#prefix + key) ?? "null"), null);
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    attempt(() => localStorage.setItem(this.#prefix + key, JSON.stringify(value)), undefined);
  }

  /** @param {string} key */
  remove(key) {
    attempt(() => localStorage.removeItem(this.#prefix + key), undefined);
  }

  /**
   * The keys that begin with `start`, sorted.
   * @param {string} start
   */
  keys(start) {
    return attempt(() => Object.keys(localStorage), [])
      .filter((key) => key.startsWith(this.#prefix + start))
      .map((key) => key.slice(this.#prefix.length))
      .sort();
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
