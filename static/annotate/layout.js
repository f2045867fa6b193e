// Places each field above its words. Fields float over the text instead of flowing with it, so
// opening one never rewraps or reorders a line: at most the line moves down to make room.

const GAP = 6;

/**
 * Put boxes as near as possible to where they want to be, in as many rows as they need.
 * @param {{centre: number, width: number}[]} boxes Those of one line, from left to right.
 * @param {number} available The width of the line.
 * @returns {{left: number, row: number}[]}
 */
export function arrange(boxes, available) {
  let row = 0;
  let used = 0;
  let edge = 0;
  const places = boxes.map(({ centre, width }) => {
    if (used > 0 && used + width > available) [row, used, edge] = [row + 1, 0, 0];
    const left = Math.max(centre - width / 2, edge);
    used += width + GAP;
    edge = left + width + GAP;
    return { left, row };
  });
  // Pushing neighbours to the right may have pushed them off the line: push them back.
  for (let index = places.length - 1; index >= 0; index--) {
    const [place, next] = [places[index], places[index + 1]];
    const limit = next?.row === place.row ? next.left - GAP : available;
    place.left = Math.min(place.left, limit - boxes[index].width);
  }
  return places;
}

/**
 * @param {HTMLElement} root The positioned ancestor of the inputs.
 * @param {{input: HTMLTextAreaElement, spans: HTMLElement[], side: string}[]} fields `side` is
 *   "before" or "after" for a field that stands over the edge of its word.
 */
export function placeFields(root, fields) {
  for (const span of root.querySelectorAll(".raised")) span.classList.remove("raised");
  const frame = root.getBoundingClientRect();
  const boxes = fields.map(({ input, spans, side }) => {
    const first = spans[0].getClientRects()[0];
    const onFirstLine = spans
      .flatMap((span) => [...span.getClientRects()])
      .filter(({ top }) => top < first.bottom);
    const left = Math.min(...onFirstLine.map((rect) => rect.left)) - frame.left;
    const right = Math.max(...onFirstLine.map((rect) => rect.right)) - frame.left;
    const [before, after] = input.dir === "rtl" ? [right, left] : [left, right];
    const centre = { before, after }[side] ?? (left + right) / 2;
    const width = Math.min(Math.max(contentWidth(input), right - left), frame.width);
    input.style.width = `${width}px`;
    // What does not fit on one line wraps, and the field grows.
    input.style.height = "0";
    input.style.height = `${input.scrollHeight + input.offsetHeight - input.clientHeight}px`;
    return { input, span: spans[0], top: Math.round(first.top), centre, width };
  });

  // From the top down, since making room for one line moves all those below it.
  for (const top of new Set(boxes.map((box) => box.top))) {
    const line = boxes.filter((box) => box.top === top).sort((a, b) => a.centre - b.centre);
    const places = arrange(line, frame.width);
    /** @type {number[]} Of each row, with the gap below it. */
    const heights = [];
    places.forEach(({ row }, index) => {
      heights[row] = Math.max(heights[row] ?? 0, line[index].input.offsetHeight + GAP);
    });
    const rise = (/** @type {number} */ row) => heights.slice(row).reduce((a, b) => a + b);
    const { span } = line[0];
    const leading = parseFloat(getComputedStyle(span).lineHeight) - span.getClientRects()[0].height;
    span.style.setProperty("--rise", `${Math.max(0, rise(0) + GAP / 2 - leading)}px`);
    span.classList.add("raised");
    const above = span.getClientRects()[0].top - root.getBoundingClientRect().top;
    line.forEach(({ input }, index) => {
      input.style.left = `${places[index].left}px`;
      input.style.top = `${above - rise(places[index].row) + GAP / 2}px`;
    });
  }
}

/**
 * The width that shows all of an input's text, with room for the caret.
 * @param {HTMLTextAreaElement} input
 */
function contentWidth(input) {
  const { fontSize, fontFamily } = getComputedStyle(input);
  const pen = /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d")
  );
  pen.font = `${fontSize} ${fontFamily}`;
  const text = pen.measureText(input.value || input.placeholder).width;
  return Math.max(text, 2 * parseFloat(fontSize)) + 1.5 * parseFloat(fontSize);
}
