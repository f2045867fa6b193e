/** An item in which every word is editable. Strings without spaces are split by character. */
export function item(strings, fields = {}) {
  const segments = strings.map((string) => {
    const space = string.includes(" ") ? " " : "";
    const words = string.split(space);
    return { name: "", words, gaps: ["", ...words.slice(1).map(() => space), ""] };
  });
  const editable = segments.flatMap(({ words }) => words).map((_, index) => index);
  return { segments, editable, rewrites: [], ...fields };
}
