// Unsaved work is never lost. Leaving a form with edits asks first, and the tab keeps the edits,
// which come back when the page is opened again, as after logging in anew.

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

const SENT = "flipwise-sent";
const KEY = `flipwise-draft ${location.href.split("#")[0]}`;
const SKIPPED = ["hidden", "password", "file", "submit"];

// The answer to a form shows it saved, or gives back what was typed. A login page does neither.
const sent = sessionStorage.getItem(SENT);
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const isAnswer = arrival?.type === "navigate" && sent === `flipwise-draft ${document.referrer}`;
if (isAnswer && !document.body.classList.contains("login")) sessionStorage.removeItem(sent);
sessionStorage.removeItem(SENT);

const form = document.querySelector(".change-form #content-main > form, form[data-kept]");
if (form instanceof HTMLFormElement) guard(form);

/** @param {HTMLFormElement} form */
function guard(form) {
  const shown = values(form);
  const wasRefused = Boolean(document.querySelector(".refused"));
  const edits = () =>
    [...values(form)]
      .filter(([key, value]) => value !== (shown.get(key) ?? ""))
      .map(([key, value]) => [key, shown.get(key), value]);
  let leaving = false;

  restore(form, shown);
  for (const event of ["input", "change"]) {
    form.addEventListener(event, () => sessionStorage.setItem(KEY, JSON.stringify(edits())));
  }
  addEventListener("submit", (event) => {
    leaving = event.target === form && !event.defaultPrevented;
    if (leaving) sessionStorage.setItem(SENT, KEY);
  });
  addEventListener("beforeunload", (event) => {
    if (!leaving && (wasRefused || edits().length)) event.preventDefault();
    leaving = false;
  });
  document.getElementById("discard")?.addEventListener("click", () => {
    sessionStorage.removeItem(KEY);
    leaving = true;
    location.replace(location.pathname + location.search);
  });
}

/**
 * Only where the stored value is still the one that was edited.
 * @param {HTMLFormElement} form
 * @param {Map<string, string>} shown
 */
function restore(form, shown) {
  const all = controls(form);
  let restored = false;
  for (const [key, before, value] of JSON.parse(sessionStorage.getItem(KEY) ?? "[]")) {
    const control = all.get(key);
    if (!control || shown.get(key) !== before) continue;
    if (isTick(control)) control.checked = Boolean(value);
    else control.value = value;
    control.closest("details")?.setAttribute("open", "");
    restored = true;
  }
  if (restored) document.getElementById("restored")?.removeAttribute("hidden");
}

/** @param {HTMLFormElement} form */
function controls(form) {
  const all = /** @type {Control[]} */ ([...form.querySelectorAll("input, textarea, select")]);
  const kept = all.filter(({ name, type }) => name && !SKIPPED.includes(type));
  return new Map(kept.map((one) => [isTick(one) ? `${one.name}=${one.value}` : one.name, one]));
}

/** @param {HTMLFormElement} form */
function values(form) {
  const valueOf = (/** @type {Control} */ one) => (isTick(one) ? (one.checked ? "on" : "") : one.value);
  return new Map([...controls(form)].map(([key, one]) => [key, valueOf(one)]));
}

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement & {type: "checkbox" | "radio"}}
 */
function isTick(control) {
  return control.type === "checkbox" || control.type === "radio";
}

export {};
