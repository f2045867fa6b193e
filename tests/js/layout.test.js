import assert from "node:assert/strict";
import { test } from "node:test";

import { arrange } from "../../static/annotate/layout.js";

test("a field with room is centred on its words", () => {
  assert.deepEqual(arrange([{ centre: 100, width: 60 }], 300), [{ left: 70, row: 0 }]);
});

test("fields stay on the line and never cover each other", () => {
  let seed = 1;
  const random = (count) => (seed = (seed * 48271) % 2147483647) % count;
  for (let trial = 0; trial < 500; trial++) {
    const boxes = Array.from({ length: 1 + random(5) }, () => {
      return { centre: random(300), width: 40 + random(261) };
    }).sort((a, b) => a.centre - b.centre);
    const edges = [];
    arrange(boxes, 300).forEach(({ left, row }, index) => {
      assert.ok(left >= (edges[row] ?? 0));
      edges[row] = left + boxes[index].width;
      assert.ok(edges[row] <= 300);
    });
  }
});
