import assert from "node:assert/strict";
import { test } from "node:test";

import { Draft, range } from "../../static/annotate/draft.js";
import { strings } from "../../static/annotate/text.js";
import { item } from "./items.js";

const REVIEW = ["a warm and funny film"];
const edits = (draft) => draft.edits.map(({ start, end, text }) => [start, end, text]);
const locking = (start, end) => [{ id: "", edits: [{ start, end, text: "x" }] }];

function write(draft, from, to, text, mode = "replace") {
  draft.strike(from, to);
  draft.type(draft.fieldAt(to), text);
  draft.setMode(draft.fieldAt(to), mode);
  return draft;
}

test("a second toggle undoes the first", () => {
  const draft = new Draft(item(REVIEW));
  draft.toggle(1);
  assert.deepEqual([draft.blank.start, edits(draft)], [1, []]);
  draft.toggle(1);
  assert.deepEqual(draft.fields, []);
});

test("no tap, Undo or Delete throws typed text away", () => {
  const draft = write(new Draft(item(REVIEW)), 1, 1, "cold");
  draft.toggle(1);
  draft.setMode(draft.fieldAt(1), "delete");
  assert.deepEqual(edits(draft), [[1, 2, ""]]);
  draft.setMode(draft.fieldAt(1), "replace");
  draft.remove(draft.fieldAt(1));
  draft.toggle(1);
  assert.deepEqual(edits(draft), [[1, 2, "cold"]]);
});

// The chosen words are in brackets of this shape: ⟨ ⟩.
for (const [text, mode, typed, expected] of [
  ["never ⟨again.⟩", "after", "at all", "never again at all."],
  ["never ⟨again.⟩", "after", ", sadly", "never again, sadly."],
  ["never ⟨again.⟩", "after", "at all!", "never again at all!"],
  ["never ⟨again.⟩", "after", "Or maybe.", "never again. Or maybe."],
  ["left ⟨grinning.⟩", "replace", "crying", "left crying."],
  ["left ⟨grinning.⟩", "replace", "crying!", "left crying!"],
  ["left ⟨grinning!⟩", "replace", "grinning", "left grinning"],
  ["⟨so good,⟩ really", "replace", "bad", "bad, really"],
  ["it was ⟨“good.”⟩", "replace", "bad!", "it was “bad!”"],
  ["it was ⟨(good)⟩", "before", "not", "it was (not good)"],
  ["⟨he said \"fine\".⟩ Yes", "replace", "no", "no. Yes"],
  ["⟨¿Bueno?⟩ Sí", "replace", "Malo", "¿Malo? Sí"],
  ["das ist ⟨„gut“.⟩", "replace", "schlecht", "das ist „schlecht“."],
  ["a ⟨'fine'⟩ film", "replace", "dull", "a 'dull' film"],
  ["it ⟨'s⟩ fine", "replace", "is not", "it is not fine"],
  ["the ⟨dogs'⟩ day", "replace", "bad", "the bad day"],
  ["a ⟨U.S.⟩ film", "replace", "French", "a French film"],
  ["⟨Mr.⟩ Smith left", "after", "John", "Mr. John Smith left"],
  ["a fine ⟨film .⟩", "replace", "mess", "a fine mess"],
  ["fine ⟨,⟩ really", "replace", "but not", "fine but not really"],
  ["it cost ⟨50%⟩ more", "replace", "little", "it cost little more"],
  ["الفيلم ⟨رائع،⟩ حقا", "replace", "ممل", "الفيلم ممل، حقا"],
  ["फिल्म अच्छी ⟨है।⟩", "after", "क्या", "फिल्म अच्छी है क्या।"],
]) {
  test(`${mode} ${text} with ${typed}`, () => {
    const words = text.split(" ");
    const [from, to] = ["⟨", "⟩"].map((mark) => words.findIndex((word) => word.includes(mark)));
    const draft = write(new Draft(item([text.replace(/[⟨⟩]/g, "")])), from, to, typed, mode);
    assert.deepEqual(strings(draft.item.segments, draft.edits), [expected]);
    assert.deepEqual(edits(draft)[0].slice(0, 2), [from, to + 1]);
  });
}

test("joining two fields keeps the text of both", () => {
  const draft = write(write(new Draft(item(REVIEW)), 1, 1, "cold"), 3, 3, "dull");
  draft.toggle(2);
  assert.deepEqual(edits(draft), [[1, 4, "cold dull"]]);
});

test("bringing back one word of a run keeps the typed text, once", () => {
  const expected = {
    1: [[2, 4, "dull"]],
    2: [[1, 2, "dull"]],
    3: [[1, 3, "dull"]],
  };
  for (const word of [1, 2, 3]) {
    const draft = write(new Draft(item(REVIEW)), 3, 1, "dull");
    draft.toggle(word);
    assert.deepEqual(edits(draft), expected[word]);
  }
});

test("a run skips locked and protected words and breaks between segments", () => {
  const fields = { editable: [0, 1, 2, 3, 4], rewrites: locking(1, 2) };
  const draft = new Draft(item(["a b c", "d e f"], fields));
  draft.strike(0, 5);
  assert.deepEqual(draft.fields.map(({ start, end }) => [start, end]), [[0, 1], [2, 3], [3, 5]]);
});

test("an insertion repeats, and so locks, only the word beside it", () => {
  const insert = (mode) => edits(write(new Draft(item(REVIEW)), 1, 3, " not  ", mode));
  assert.deepEqual(insert("before"), [[1, 2, "not warm"]]);
  assert.deepEqual(insert("after"), [[3, 4, "funny not"]]);
});

test("an insertion is spaced like the text, even at its ends", () => {
  const insert = (text, word, mode) => write(new Draft(item([text])), word, word, "不", mode);
  assert.deepEqual(edits(insert("很好", 0, "before")), [[0, 1, "不很"]]);
  assert.deepEqual(edits(insert("很好", 1, "after")), [[1, 2, "好不"]]);
  assert.deepEqual(edits(insert("很 好", 0, "before")), [[0, 1, "不 很"]]);
  assert.deepEqual(edits(insert("很 好", 1, "after")), [[1, 2, "好 不"]]);
});

test("an empty insertion is no edit", () => {
  assert.deepEqual(edits(write(new Draft(item(REVIEW)), 1, 1, " ", "before")), []);
});

test("a stored draft returns without the fields that have been locked since", () => {
  const draft = write(write(new Draft(item(REVIEW)), 1, 1, "cold"), 3, 3, "dull");
  const later = item(REVIEW, { rewrites: locking(0, 2) });
  assert.deepEqual(edits(new Draft(later, JSON.parse(JSON.stringify(draft)))), [[3, 4, "dull"]]);
});

test("the next rewrite does not inherit the mark of pasting", () => {
  const draft = write(new Draft(item(REVIEW)), 1, 1, "cold");
  draft.pasted = true;
  assert.equal(new Draft(item(REVIEW), draft).pasted, true);
  assert.equal(new Draft(item(REVIEW, { rewrites: locking(1, 2) }), draft).pasted, false);
});

test("any actions leave fields ordered, disjoint, free and within a segment", () => {
  let seed = 1;
  const random = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const draft = new Draft(item(["a b c d e", "f g h i"], { rewrites: locking(2, 3) }));
  for (let step = 0; step < 3000; step++) {
    const word = random(9);
    const field = draft.fieldAt(word);
    const mode = ["replace", "delete", "before", "after"][random(4)];
    [
      () => draft.toggle(word),
      () => draft.strike(word, random(9)),
      () => field && draft.setMode(field, mode),
      () => field && draft.remove(field),
    ][random(4)]();
    const words = draft.fields.flatMap(({ start, end }) => range(start, end));
    assert.deepEqual(words, [...new Set(words)].sort());
    assert.ok(!words.includes(2));
    assert.ok(draft.fields.every(({ start, end }) => start < end && (end <= 5 || start >= 5)));
  }
});
