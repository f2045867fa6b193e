import assert from "node:assert/strict";
import { test } from "node:test";

import { Sheet } from "../../static/annotate/sheet.js";

const items = [1, 2, 3].map((id) => ({ id, number: id, segments: [], done: false }));

test("unsent answers are not asked for again after a reload", () => {
  const sheet = new Sheet(items, []);
  const pending = [sheet.answer(sheet.current, "a", 5), sheet.report(sheet.current, {})];
  assert.equal(new Sheet(items, pending).current.id, 3);
});

test("a correction goes back one item and raises the revision", () => {
  const sheet = new Sheet(items, []);
  assert.equal(sheet.canCorrect, false);
  sheet.answer(sheet.current, "a", 5);
  sheet.answer(sheet.current, "a", 5);
  sheet.correct();
  sheet.correct();
  assert.equal(sheet.current.id, 2);
  assert.equal(sheet.answer(sheet.current, null, 5).body.revision, 1);
  assert.equal(sheet.current.id, 3);
});
