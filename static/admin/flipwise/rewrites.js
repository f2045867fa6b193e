// Reviewing by keyboard. Decisions are sent one after another while the reviewer goes on.

import { byId } from "../../annotate/dom.js";

const DECISIONS = new Map([["a", "accepted"], ["x", "excluded"], ["r", "rejected"]]);
const MOVES = new Map([["j", 1], ["k", -1]]);

const form = /** @type {HTMLFormElement} */ (byId("queue"));
const rows = [...form.querySelectorAll("li")];
let [sending, waiting] = [Promise.resolve(), 0];

/**
 * @param {string} name
 * @param {string} value
 * @param {HTMLElement | null} row
 */
function send(name, value, row) {
  const body = new FormData(form);
  body.set(name, value);
  row?.setAttribute("aria-busy", "true");
  waiting += 1;
  sending = sending.then(async () => {
    const request = { method: "POST", body, headers: { Accept: "application/json" } };
    const reply = await fetch(location.href, request).then((one) => one.json()).catch(() => ({}));
    waiting -= 1;
    row?.removeAttribute("aria-busy");
    row?.classList.toggle("unsaved", !reply.parts);
    for (const [id, html] of Object.entries(reply.parts ?? {})) {
      const part = document.getElementById(id);
      if (part?.contains(document.activeElement)) part.closest("li")?.focus({ preventScroll: true });
      if (part) part.innerHTML = html;
    }
    const failed = form.querySelectorAll(".unsaved").length;
    const said = reply.said ?? "The server did not answer, or you have been logged out.";
    byId("said").textContent = failed ? `${said} Rows whose decision is not saved: ${failed}.` : said;
    byId("said").classList.toggle("suspicious", failed > 0 || !reply.parts);
    if (!row && reply.parts) document.getElementById(`rewrite-${reply.row}`)?.focus();
  });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement} */ (event.submitter);
  send(button.name, button.value, button.closest("li"));
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement) return;
  const [key, row] = [event.key.toLowerCase(), document.activeElement?.closest(".queue li")];
  const place = rows.findIndex((one) => one === row);
  const decision = DECISIONS.get(key);
  if (MOVES.has(key)) rows[Math.max(place + (MOVES.get(key) ?? 0), 0)]?.focus();
  else if (event.repeat) return;
  else if (key === "u") send("undo", "", null);
  else if (decision && place < 0) rows[0]?.focus();
  else if (decision) {
    send("one", `${decision} ${rows[place].id.replace("rewrite-", "")}`, rows[place]);
    (rows[place + 1] ?? document.getElementById("rest"))?.focus();
  }
});

// The rest of the page is what is still undecided once everything before has arrived.
const rest = /** @type {HTMLButtonElement | null} */ (document.getElementById("rest"));
rest?.addEventListener("click", (event) => {
  if (!waiting && !form.querySelector(".unsaved")) return;
  event.preventDefault();
  sending.then(() => {
    const unsaved = form.querySelector(".unsaved");
    if (unsaved instanceof HTMLElement) unsaved.focus();
    else rest.click();
  });
});

addEventListener("beforeunload", (event) => {
  if (waiting || form.querySelector(".unsaved")) event.preventDefault();
});

rows[0]?.focus({ preventScroll: true });
