// The editor's state: a rewrite in the making. No DOM here.

import { original, segmentOf, tidy } from "./text.js";

/**
 * A field stands over a run of words. Its text replaces them, or goes "before" or "after" a
 * single word. An empty replacement deletes, just as "delete" does.
 * @typedef {"replace" | "delete" | "before" | "after"} Mode
 * @typedef {{start: number, end: number, mode: Mode, text: string}} Field
 */

/** @param {Field} field */
export function inserts(field) {
  return field.mode === "before" || field.mode === "after";
}

/**
 * @param {number} start
 * @param {number} end
 */
export function range(start, end) {
  return Array.from({ length: end - start }, (_, index) => start + index);
}

export class Draft {
  /** @type {Field[]} Disjoint, and in the order of the text. */
  fields;
  /** Whether any of the text was pasted rather than typed. */
  pasted;
  #free;

  /**
   * @param {Item} item
   * @param {{fields: Field[], pasted: boolean} | null} [earlier] A draft to carry on with. It loses
   *   the fields whose words have been locked since.
   */
  constructor(item, earlier) {
    this.item = item;
    const edits = item.rewrites.flatMap((rewrite) => rewrite.edits);
    const locked = new Set(edits.flatMap(({ start, end }) => range(start, end)));
    this.#free = new Set(item.editable.filter((word) => !locked.has(word)));
    this.fields = (earlier?.fields ?? [])
      .filter(({ start, end }) => range(start, end).every((word) => this.isFree(word)))
      .map((field) => ({ ...field }));
    this.pasted = this.fields.length > 0 && Boolean(earlier?.pasted);
  }

  /** Whether every editable word belongs to a saved rewrite. */
  get exhausted() {
    return this.#free.size === 0;
  }

  /**
   * Whether a word is editable and no saved rewrite has locked it.
   * @param {number} word
   */
  isFree(word) {
    return this.#free.has(word);
  }

  /** @param {number} word */
  fieldAt(word) {
    return this.fields.find(({ start, end }) => start <= word && word < end);
  }

  /**
   * Strike out the free words from one word to another, both included, in either order.
   * @param {number} from
   * @param {number} to
   */
  strike(from, to) {
    for (const word of range(Math.min(from, to), Math.max(from, to) + 1)) {
      if (this.isFree(word) && !this.fieldAt(word)) {
        this.fields.push({ start: word, end: word + 1, mode: "replace", text: "" });
      }
    }
    this.#merge();
  }

  /**
   * Strike a word out, or bring it back. If that splits a run, the first part keeps the text.
   * @param {number} word
   */
  toggle(word) {
    const field = this.fieldAt(word);
    if (!field) return this.strike(word, word);
    const parts = [
      { ...field, end: word },
      { ...field, start: word + 1, text: word === field.start ? field.text : "" },
    ];
    this.#exchange(field, parts.filter(({ start, end }) => start < end));
  }

  /** @param {Field} field */
  remove(field) {
    this.#exchange(field, []);
  }

  /**
   * @param {Field} field
   * @param {string} text
   */
  type(field, text) {
    field.text = text;
    if (field.mode === "delete") field.mode = "replace";
  }

  /**
   * An insertion keeps only the word that it stands next to, so that it locks no more than that.
   * @param {Field} field
   * @param {Mode} mode
   */
  setMode(field, mode) {
    field.mode = mode;
    if (mode === "before") field.end = field.start + 1;
    if (mode === "after") field.start = field.end - 1;
    if (mode === "delete") field.text = "";
    this.#merge();
  }

  /**
   * What the server is sent. An insertion with nothing typed is no edit.
   * @returns {Edit[]}
   */
  get edits() {
    return this.fields.flatMap((field) => {
      const { start, end, mode } = field;
      const text = tidy(field.text);
      if (!inserts(field)) return [{ start, end, text }];
      if (!text) return [];
      const word = original(this.item.segments, field);
      const parts = mode === "before" ? [text, word] : [word, text];
      const space = this.#spaceAt(mode === "before" ? start : end, start);
      return [{ start, end, text: parts.join(space) }];
    });
  }

  toJSON() {
    return { fields: this.fields, pasted: this.pasted };
  }

  /**
   * A space, or nothing where the text is written without spaces.
   * @param {number} boundary The number of the word that follows the place.
   * @param {number} word A word beside it, which decides the segment.
   */
  #spaceAt(boundary, word) {
    const { gaps, start, end } = segmentOf(this.item.segments, word);
    if (end - start === 1) return " ";
    // The outer gaps are empty in any script, so the nearest inner one decides.
    const inner = Math.min(Math.max(boundary, start + 1), end - 1);
    return gaps[inner - start] ? " " : "";
  }

  /**
   * @param {Field} field
   * @param {Field[]} others
   */
  #exchange(field, others) {
    this.fields = this.fields.flatMap((each) => (each === field ? others : [each]));
    if (this.fields.length === 0) this.pasted = false;
  }

  /** Adjacent struck words of one segment share a field. */
  #merge() {
    /** @type {Field[]} */
    const merged = [];
    for (const field of this.fields.sort((a, b) => a.start - b.start)) {
      const last = merged.at(-1);
      const opensSegment = segmentOf(this.item.segments, field.start).start === field.start;
      if (last?.end !== field.start || opensSegment || inserts(last) || inserts(field)) {
        merged.push(field);
        continue;
      }
      const space = this.#spaceAt(field.start, field.start);
      last.text = [last.text, field.text].filter(Boolean).join(space);
      last.end = field.end;
      if (last.mode !== field.mode) last.mode = "replace";
    }
    this.fields = merged;
  }
}
