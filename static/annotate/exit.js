// The last page. It sends what an earlier one left behind before it calls anything saved.

import { gettext } from "./language.js";
import { outbox, start, store } from "./visit.js";

for (const key of [...store.keys("draft:"), "shown"]) store.remove(key);
start(() => {
  const said = outbox.allSaved
    ? gettext("All your answers are saved.")
    : gettext("Your answers are saved, apart from those that we told you were not kept.");
  document.getElementById("all-saved")?.replaceChildren(outbox.busy ? "" : said);
});
