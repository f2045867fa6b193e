/** Gives Node an empty localStorage. */
export function emptyStorage() {
  const methods = {
    getItem: (key) => localStorage[key] ?? null,
    setItem: (key, value) => (localStorage[key] = value),
    removeItem: (key) => delete localStorage[key],
  };
  globalThis.localStorage = Object.create(methods);
}
