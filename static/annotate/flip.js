// The flip study's page: joins the editor to the server.

import { byId, onPress, stressCapitals } from "./dom.js";
import { Draft } from "./draft.js";
import { Editor, isComposing } from "./editor.js";
import { Outbox, uuid } from "./outbox.js";
import { ReportForm } from "./report.js";
import { rewritten, savedRewrites } from "./rewrites.js";
import { StatusLine } from "./status.js";
import { Store } from "./store.js";

/** @type {{api: string, token: string, state: State & {assignment: Assignment}}} */
const boot = JSON.parse(byId("boot").textContent ?? "");
const store = new Store(boot.token);
const another = byId("another");
const next = byId("next");

let assignment = boot.state.assignment;
let draft = new Draft(assignment, store.get(draftKey()));
let leaving = false;

/** @type {Outbox<State>} */
const outbox = new Outbox(boot, store, {
  onState: receive,
  onRefusal: (refusal) => status.refused(refusal),
  onStatus(phase) {
    status.report(phase);
    freeze();
  },
});
const status = new StatusLine(outbox);
const editor = new Editor(byId("editor"), draft, () => {
  if (draft.fields.length) store.set(draftKey(), draft);
  else store.remove(draftKey());
  status.clear();
  showDraft();
});

const report = new ReportForm((body) => {
  if (isFrozen()) return;
  outbox.send({ method: "PUT", path: `assignments/${assignment.id}/report/`, body });
});

onPress(another, () => save({ finish: false }));
onPress(next, () => save({ finish: true }));
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!event.repeat && !isComposing(event)) save({ finish: event.shiftKey });
});
forgetSpentDraft();
showAssignment(boot.state);
outbox.flush();
// The back button may have brought this page from the browser's cache, with an old state in it.
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (
  performance.getEntriesByType("navigation")
);
if (arrival?.type === "back_forward") outbox.refresh();

function draftKey() {
  return `draft:${assignment.id}`;
}

/** The stored draft may be another tab's, so it goes only once its words are all locked. */
function forgetSpentDraft() {
  if (new Draft(assignment, store.get(draftKey())).fields.length === 0) store.remove(draftKey());
}

function isFrozen() {
  return outbox.busy || leaving;
}

function freeze() {
  editor.freeze(isFrozen());
  // Not `disabled`, which would take the focus away from the button just pressed.
  for (const button of [another, next]) button.setAttribute("aria-disabled", String(isFrozen()));
}

/** @param {{finish: boolean}} options */
function save({ finish }) {
  if (isFrozen()) return;
  const { edits, pasted } = draft;
  const path = `assignments/${assignment.id}/`;
  if (edits.length) {
    const body = { edits, finish, pasted };
    outbox.send({ method: "PUT", path: `${path}rewrites/${uuid()}/`, body });
  } else if (draft.fields.length) {
    status.say("problem", gettext("Type the words to insert, or choose Undo."));
  } else if (finish && assignment.rewrites.length) {
    outbox.send({ method: "POST", path: `${path}finish/` });
  } else if (draft.exhausted) {
    status.say("problem", gettext("No words are left to change. Go to the next sentence."));
  } else {
    status.say("problem", gettext("Change at least one word first."));
  }
}

/** @param {Rewrite} rewrite */
function withdraw({ id }) {
  if (isFrozen()) return;
  outbox.send({ method: "DELETE", path: `assignments/${assignment.id}/rewrites/${id}/` });
}

/**
 * @param {State} state
 * @param {import("./outbox.js").Request | null} request What the state answers, if anything.
 */
function receive(state, request) {
  if (request) {
    const withdrawn = request.method === "DELETE";
    status.say("done", withdrawn ? gettext("Rewrite withdrawn.") : gettext("Saved."));
  }
  // Redrawing for no news would take the focus from someone who is typing.
  if (JSON.stringify(state.assignment) === JSON.stringify(assignment)) return;

  const movedOn = state.assignment?.id !== assignment.id;
  if (movedOn) store.remove(draftKey());
  if (!state.assignment) {
    // The server's next page says what follows. It alone decides that everything is stored.
    leaving = true;
    freeze();
    if (!outbox.busy) location.reload();
    return;
  }
  assignment = state.assignment;
  // A draft that has just been saved empties here, since its words are now locked.
  draft = new Draft(assignment, movedOn ? store.get(draftKey()) : draft);
  forgetSpentDraft();
  editor.show(draft);
  showAssignment(state);

  if (!request) status.caughtUp();
  else if (movedOn) status.say("done", gettext("Saved. Here is the next sentence."));
  if (movedOn) {
    report.reset();
    byId("position").focus();
    scrollTo(0, 0);
    byId("editor").animate({ opacity: [0, 1] }, 250);
  } else if (draft.exhausted || assignment.lesson?.say === "") {
    next.focus();
  } else {
    editor.focus();
  }
}

/** @param {State} state */
function showAssignment({ progress: { done, total }, bonus }) {
  const { lesson } = assignment;
  const position = lesson ? gettext("Practice") : gettext("Sentence %(number)s of %(total)s");
  byId("position").textContent = interpolate(position, { number: done + 1, total }, true);
  Object.assign(byId("progress"), { max: total, value: done });
  byId("bonus").textContent = lesson ? "" : bonus;
  byId("lesson").hidden = !lesson;
  report.hidden = Boolean(lesson);
  if (lesson) showLesson(lesson);
  byId("statement").replaceChildren(...stressCapitals(assignment.statement));
  byId("request").replaceChildren(...stressCapitals(assignment.request));

  const count = assignment.rewrites.length;
  const heading = ngettext("%(count)s rewrite saved", "%(count)s rewrites saved", count);
  byId("saved").hidden = count === 0;
  byId("saved-heading").textContent = interpolate(heading, { count }, true);
  byId("saved-list").replaceChildren(...savedRewrites(assignment, withdraw));
  showDraft();
}

/** @param {NonNullable<Assignment["lesson"]>} lesson */
function showLesson({ say, steps }) {
  const step = say ? gettext("Step %(number)s of %(steps)s.") : gettext("Well done.");
  const number = assignment.rewrites.length + 1;
  byId("lesson-step").textContent = interpolate(step, { number, steps }, true);
  byId("lesson-say").textContent =
    say ||
    gettext(
      "Each rewrite flips the text by itself, in a place of its own. Find as many as you can in the texts that follow. Now choose “Save and go to next sentence”.",
    );
  byId("lesson").scrollIntoView({ block: "nearest" });
}

function showDraft() {
  const { edits } = draft;
  byId("preview").replaceChildren(...rewritten(assignment.segments, edits));
  byId("preview-empty").hidden = edits.length > 0;
  const onlyNextIsLeft = draft.fields.length === 0 && assignment.rewrites.length > 0;
  const stepsAreLeft = Boolean(assignment.lesson?.say);
  another.classList.toggle("primary", draft.fields.length > 0);
  next.classList.toggle("primary", onlyNextIsLeft && !stepsAreLeft);
}
