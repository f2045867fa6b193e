// What would make the server refuse a rewrite that the editor can produce, so that people hear of
// it at once, offline too. The twin of annotate/kinds/flip/edit_rules.py and tutorial.py:
// tests/browser/test_twin_checks.py holds them to the same verdicts. No DOM here.

import { gettext } from "./language.js";
import { original, strings, tidy } from "./text.js";

const MAX_REPLACEMENT = 300;

/**
 * Why these edits cannot be saved, or nothing if they can.
 * @param {SheetItem} item
 * @param {Edit[]} edits
 */
export function objection(item, edits) {
  const read = (/** @type {Edit[]} */ some) => strings(item.segments, some).map(asRead);
  const same = (/** @type {Edit[]} */ a, /** @type {Edit[]} */ b) => {
    return read(a).join("\n") === read(b).join("\n");
  };
  if (!edits.length) return gettext("Change at least one word first.");
  for (const edit of edits) {
    if ([...edit.text].length > MAX_REPLACEMENT) {
      const limit = MAX_REPLACEMENT;
      return gettext("A replacement can have at most %(limit)s characters.", { limit });
    }
    if (same([edit], [])) return gettext("A replacement is the same as the words it replaces.");
  }
  if (read(edits).includes("")) return gettext("Leave some of the text standing.");
  if (same(edits, [])) return gettext("This reads the same as the original text.");
  if (item.rewrites.some((saved) => same(edits, saved.edits))) {
    return gettext("You have already saved a rewrite that reads the same.");
  }
  const [step] = stepsLeft(item);
  return step && stepObjection(item.segments, step, edits);
}

/**
 * The tutorial's steps that no saved rewrite has taken.
 * @param {SheetItem} item
 */
export function stepsLeft({ steps, rewrites }) {
  const edits = rewrites.flatMap((rewrite) => rewrite.edits);
  return steps.filter((step) => !edits.some(({ start, end }) => start < step.end && step.start < end));
}

/**
 * @param {Segment[]} segments
 * @param {Step} step
 * @param {Edit[]} edits
 */
function stepObjection(segments, step, edits) {
  if (edits.some(({ start, end }) => start < step.start || end > step.end)) {
    const words = original(segments, step);
    return gettext("Not quite. For this step, change only “%(words)s”.", { words });
  }
  if (step.text === null) return undefined;
  const wanted = strings(segments, [{ ...step, text: step.text }]);
  if (letters(strings(segments, edits)) === letters(wanted)) return undefined;
  const text = wanted.filter((string) => !strings(segments).includes(string)).join(" ");
  return gettext("Not quite. Your version should read: %(text)s", { text });
}

/** @param {string} string Without the differences that a reader cannot see. */
function asRead(string) {
  const visible = tidy(string).replace(/[\p{Default_Ignorable_Code_Point}\p{Cc}]/gu, "");
  return tidy(visible.normalize("NFC"));
}

/** @param {string[]} texts Without case, spacing and punctuation. */
function letters(texts) {
  const bare = texts.join("").replace(/[\p{P}\s]/gu, "");
  return bare.normalize("NFKC").toLowerCase().toUpperCase(); // as near as we get to case folding
}
