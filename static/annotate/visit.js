// What every page that saves something has: the outbox, the status line, and the way onwards.

import { byId } from "./dom.js";
import { Outbox, QUEUED, REFUSED } from "./outbox.js";
import { StatusLine } from "./status.js";
import { Store } from "./store.js";

/** @type {Boot} */
const boot = JSON.parse(byId("boot").textContent ?? "");
let page = { show() {}, mayLeave: () => true };
let leaving = false;

export const store = new Store(boot.token);
export const tabStore = new Store(boot.token, () => sessionStorage);
export const outbox = new Outbox(boot, store, update);
export const status = new StatusLine(outbox);

/**
 * @param {() => void} show Draws the page from the outbox, whenever that changes.
 * @param {() => boolean} [mayLeave] Whether nothing on the page would be lost with it.
 */
export function start(show, mayLeave = () => true) {
  page = { show, mayLeave };
  store.watch([QUEUED, REFUSED], () => outbox.sync());
  // Back from an outage, another window or the browser's cache: this page may be out of date.
  for (const event of ["online", "focus"]) addEventListener(event, () => outbox.refresh());
  addEventListener("pageshow", ({ persisted }) => persisted && outbox.refresh());
  addEventListener("beforeunload", (event) => {
    if (!outbox.durable) event.preventDefault();
  });
  update();
  outbox.refresh();
}

/** Whether the server has sent the person on from this page. */
export function isOver() {
  return outbox.state.stage !== boot.state.stage;
}

function update() {
  if (leaving) return;
  leaving = isOver() && !outbox.busy && !outbox.notices.length && page.mayLeave();
  if (leaving) return location.reload();
  page.show();
  status.show();
}
