// The label study's page.

import { byId, element, onPress, stressCapitals } from "./dom.js";
import { Outbox } from "./outbox.js";
import { ReportForm } from "./report.js";
import { Sheet } from "./sheet.js";
import { StatusLine } from "./status.js";
import { Store } from "./store.js";
import { direction } from "./text.js";

/** @type {{api: string, token: string, state: Required<LabelState>}} */
const boot = JSON.parse(byId("boot").textContent ?? "");
const { labels, total } = boot.state;

/** @type {Outbox<LabelState>} */
const outbox = new Outbox(boot, new Store(boot.token), {
  onState: receive,
  onRefusal: (refusal) => status.refused(refusal),
  onStatus: (phase) => status.report(phase),
});
const status = new StatusLine(outbox);
const report = new ReportForm((body) => {
  if (sheet.current) send(sheet.report(sheet.current, body));
});
const options = [...labels, { name: null, statement: gettext("The text makes no sense.") }];
const buttons = options.map(({ name, statement }, index) => {
  const key = String(name === null ? 0 : index + 1);
  const button = element(
    "button",
    { type: "button", class: "button choice", "aria-keyshortcuts": key },
    key.length === 1 ? element("kbd", { "aria-hidden": "true" }, key) : "",
    element("span", { dir: "auto" }, ...stressCapitals(statement)),
  );
  onPress(button, () => choose(name));
  return button;
});

let sheet = new Sheet(boot.state.items, outbox.pending);
/** @type {LabelItem | undefined} A practice item that has been answered, while it is explained. */
let explained;
let shownAt = 0;

byId("choices").replaceChildren(...buttons);
onPress(byId("correct"), correct);
onPress(byId("continue"), () => {
  explained = undefined;
  show();
});
onPress(byId("hand-in"), () => outbox.send({ method: "POST", path: "hand-in/" }));
// On the item alone, so that these keys never take a character from a field or a screen reader.
byId("item").addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const index = buttons.findIndex((each) => each.getAttribute("aria-keyshortcuts") === event.key);
  if (index >= 0) choose(options[index].name);
  else if (event.key === "Backspace") correct();
  else return;
  event.preventDefault();
});
show();
outbox.flush();

/** @param {string | null} label */
function choose(label) {
  const item = sheet.current;
  if (!item || explained) return;
  if (item.lesson) explained = item;
  send(sheet.answer(item, label, Math.round(performance.now() - shownAt)));
}

function correct() {
  if (!sheet.canCorrect) return;
  sheet.correct();
  show();
}

/** @param {import("./outbox.js").Request} request */
function send(request) {
  outbox.send(request);
  show();
}

/**
 * @param {LabelState} state
 * @param {import("./outbox.js").Request | null} request What the state answers, if anything.
 */
function receive({ stage, items }, request) {
  // The server's next page says what follows. It alone decides that everything is stored.
  if (stage !== "items") return location.reload();
  if (request && !outbox.busy) status.say("done", gettext("Saved."));
  const fresh = items && new Sheet(items, outbox.pending);
  if (fresh && fresh.next?.id !== sheet.next?.id) {
    sheet = fresh;
    explained = undefined;
    status.caughtUp();
    show();
  }
}

function show() {
  const item = explained ?? sheet.current;
  const position = item?.lesson ? gettext("Practice") : gettext("Text %(number)s of %(total)s");
  const number = item?.number ?? total + 1;
  byId("position").textContent = item
    ? interpolate(position, { number, total }, true)
    : gettext("That was the last text");
  Object.assign(byId("progress"), { max: total, value: Math.max(number - 1, 0) });

  byId("texts").replaceChildren(...(item?.segments ?? []).flatMap(paragraphs));
  buttons.forEach((button, index) => {
    button.setAttribute("aria-pressed", String(item?.answer?.label === options[index].name));
  });
  byId("question").hidden = !item;
  byId("end").hidden = Boolean(item);
  byId("correct").hidden = !sheet.canCorrect;
  byId("feedback").hidden = !explained;
  report.reset();
  report.hidden = !item || item.done || Boolean(item.lesson);
  shownAt = performance.now();
  if (explained?.lesson) explain(explained.lesson, explained.answer?.label);
  byId(explained ? "continue" : item ? "texts" : "hand-in").focus();
}

/** @param {Segment} segment */
function paragraphs(segment) {
  const text = segment.words.flatMap((word, index) => [
    index ? segment.gaps[index] : "",
    segment.marked?.includes(index) ? element("mark", {}, word) : word,
  ]);
  const attributes = { class: "shown", translate: "no", dir: direction(segment) };
  const paragraph = element("p", attributes, ...text);
  return segment.name ? [element("p", { class: "label" }, segment.name), paragraph] : [paragraph];
}

/**
 * @param {NonNullable<LabelItem["lesson"]>} lesson
 * @param {string | null | undefined} given
 */
function explain({ label, explanation }, given) {
  const right = labels.find(({ name }) => name === label)?.statement ?? "";
  byId("verdict").textContent =
    given === label ? gettext("Right.") : `${gettext("Not quite.")} ${right}`;
  byId("explanation").textContent = explanation;
}
