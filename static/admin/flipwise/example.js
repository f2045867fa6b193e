// Writing a tutorial or an attention item by making its rewrites in the participant's editor.

import { byId, element } from "../../annotate/dom.js";
import { Draft } from "../../annotate/draft.js";
import { Editor } from "../../annotate/editor.js";
import { numbered, original } from "../../annotate/text.js";

/** @typedef {{say: string, old: string, new?: string, occurrence?: number}} StoredStep */

const form = /** @type {HTMLFormElement} */ (byId("example"));
const field = (/** @type {string} */ name) =>
  /** @type {HTMLTextAreaElement} */ (form.elements.namedItem(name));
const [isTutorial, inEnglish] = [form.dataset.role === "tutorial", "english" in form.dataset];

/** @type {StoredStep[]} */
const steps = (isTutorial && JSON.parse(field("steps").value || "[]")) || [];
let draft = new Draft({ segments: [], editable: [], rewrites: [] });
/** @type {Editor | undefined} */
let editor;
let [latest, suggested] = [0, ""];

/** Only the server splits a text into words. */
async function load() {
  const turn = ++latest;
  const request = { method: "POST", body: new FormData(form) };
  const response = await fetch(form.dataset.words ?? "", request).catch(() => null);
  if (turn !== latest) return;
  if (!response?.ok || response.redirected) return complain("The server cannot be reached.");
  /** @type {{segments: Segment[], editable: number[], places: (Edit | null)[]}} */
  const { segments, editable, places } = await response.json();
  const rewrites = places.flatMap((edit, id) => (edit ? [{ id: String(id), edits: [edit] }] : []));
  byId("workbench").hidden = segments.length === 0;
  draft = new Draft({ segments, editable, rewrites });
  if (editor) editor.show(draft);
  else editor = new Editor(byId("editor"), draft, isTutorial ? () => complain("") : suggest);
  if (isTutorial) byId("steps").replaceChildren(...steps.map((step, n) => row(step, places[n])));
}

/** @param {string} message */
function complain(message) {
  byId("problem").textContent = message;
}

function store() {
  field("steps").value = JSON.stringify(steps);
  form.dispatchEvent(new Event("input"));
}

/**
 * @param {StoredStep} step
 * @param {Edit | null} place
 */
function row(step, place) {
  const change = [element("del", {}, step.old), " ", element("ins", {}, step.new ?? "anything")];
  const label = `What people are told to do with “${step.old}”`;
  const say = element("textarea", { rows: "2", class: "wide-field", dir: "auto", "aria-label": label });
  say.value = step.say;
  say.addEventListener("input", () => {
    step.say = say.value;
    store();
  });
  const remove = element("button", { type: "button", class: "button plain" }, "Remove this step");
  remove.addEventListener("click", () => {
    steps.splice(steps.indexOf(step), 1);
    store();
    load();
  });
  const gone = place ? "" : element("p", { class: "suspicious" }, "⚠ The text no longer has these words.");
  return element("li", {}, element("div", { class: "diff", dir: "auto" }, ...change), gone, say, remove);
}

/**
 * What a person has to do for the draft's first change, as the start of an instruction.
 * @param {string} old
 */
function instruction(old) {
  const [{ mode, text }] = draft.fields;
  const words = old.replace(/^\p{P}+|\p{P}+$/gu, "") || old;
  if (!inEnglish) return `${words} → ${draft.edits[0].text}`;
  if (mode === "delete") return `delete “${words}”`;
  return mode === "replace" ? `replace “${words}” with “${text}”` : `insert “${text}” ${mode} “${words}”`;
}

/** @param {Edit} edit */
function occurrenceOf({ start, end }) {
  const { segments } = draft.item;
  const words = segments.flatMap((segment) => segment.words);
  const wanted = words.slice(start, end);
  const starts = numbered(segments).flatMap((segment) =>
    segment.words
      .map((_, index) => segment.start + index)
      .filter((at) => at + wanted.length <= segment.end && wanted.every((word, n) => words[at + n] === word)),
  );
  return starts.length > 1 ? { occurrence: starts.indexOf(start) + 1 } : {};
}

/** @returns {boolean} Whether it was added. */
function addStep() {
  const [edit, another] = draft.edits;
  if (!edit || another || draft.blank) {
    complain(another ? "A step changes one place. Undo the others." : "Change a word first.");
    return false;
  }
  const old = original(draft.item.segments, edit);
  const say = inEnglish ? `Please ${instruction(old)}, and save.` : instruction(old);
  steps.push({ say, old, new: edit.text, ...occurrenceOf(edit) });
  draft = new Draft(draft.item);
  store();
  return true;
}

/** An attention item follows the rewrite, but keeps an instruction that was written by hand. */
function suggest() {
  const [edit] = draft.edits;
  if (!edit || draft.blank) return;
  field("expected").value = draft.fields[0].text.trim();
  const asked = instruction(original(draft.item.segments, edit));
  if (field("prompt").value === suggested) {
    suggested = inEnglish ? `This one checks that you are reading. Please ${asked}.` : asked;
    field("prompt").value = suggested;
  }
  form.dispatchEvent(new Event("input"));
}

let timer = 0;
for (const box of form.querySelectorAll("[name=text], [name=text_pair]")) {
  box.addEventListener("input", () => {
    clearTimeout(timer);
    timer = window.setTimeout(load, 300);
  });
}
if (isTutorial) {
  byId("add-step").addEventListener("click", async () => {
    if (!addStep()) return;
    await load();
    byId("steps").lastElementChild?.scrollIntoView({ block: "nearest" });
  });
  form.addEventListener("submit", (event) => {
    const removes = event.submitter?.getAttribute("name") === "remove";
    if (removes) draft = new Draft(draft.item);
    else if (draft.fields.length && !addStep()) event.preventDefault();
  });
  addEventListener("beforeunload", (event) => draft.fields.length && event.preventDefault());
  const asked = () => field("prompt").closest("div")?.toggleAttribute("hidden", Boolean(field("label").value) && !field("prompt").value);
  field("label").addEventListener("change", asked);
  asked();
}
load();
