// The editor's state: a rewrite in the making. No DOM here.

import { Punctuated } from "./punctuation.js";
import { original, segmentOf, tidy } from "./text.js";

/**
 * A field stands over a run of words. Its text replaces them, or goes "before" or "after" a
 * single word. Only "delete" needs no text.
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
  /** @type {Map<number, string>} What was typed for a word before Undo or Delete. */
  #aside = new Map();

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

  /** A field that has neither text nor the order to delete. */
  get blank() {
    return this.fields.find(({ mode, text }) => mode !== "delete" && !tidy(text));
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
        this.fields.push({ start: word, end: word + 1, mode: "replace", text: this.#recall(word) });
      }
    }
    this.#merge();
  }

  /**
   * Strike a word out, or bring it back. If that splits a run, the first part keeps the text. The
   * last word under a typed text stays, since a stray tap must not throw that text away.
   * @param {number} word
   */
  toggle(word) {
    const field = this.fieldAt(word);
    if (!field) return this.strike(word, word);
    if (field.text && field.end - field.start === 1) return;
    const parts = [
      { ...field, end: word },
      { ...field, start: word + 1, text: word === field.start ? field.text : "" },
    ];
    this.#exchange(field, parts.filter(({ start, end }) => start < end));
  }

  /** @param {Field} field */
  remove(field) {
    this.#setAside(field);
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
    if (mode === "delete") this.#setAside(field);
    else field.text ||= this.#recall(field.start);
    field.mode = mode;
    if (mode === "before") field.end = field.start + 1;
    if (mode === "after") field.start = field.end - 1;
    this.#merge();
  }

  /**
   * What the server is sent. A blank field is no edit.
   * @returns {Edit[]}
   */
  get edits() {
    return this.fields.flatMap((field) => {
      const { start, end, mode } = field;
      if (mode === "delete") return [{ start, end, text: "" }];
      return tidy(field.text) ? [{ start, end, text: this.#written(field) }] : [];
    });
  }

  toJSON() {
    return { fields: this.fields, pasted: this.pasted };
  }

  /** @param {Field} field */
  #written(field) {
    const { start, end, mode } = field;
    const { segments } = this.item;
    const { words, start: first } = segmentOf(segments, start);
    const old = new Punctuated(original(segments, field), words, start - first, end - first);
    const text = tidy(field.text);
    if (mode === "before") return old.insertBefore(text, this.#spaceAt(start, start));
    if (mode === "after") return old.insertAfter(text, this.#spaceAt(end, start));
    return old.replace(text);
  }

  /** @param {Field} field */
  #setAside(field) {
    if (field.text) this.#aside.set(field.start, field.text);
    field.text = "";
  }

  /** @param {number} word */
  #recall(word) {
    const text = this.#aside.get(word) ?? "";
    this.#aside.delete(word);
    return text;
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
    if (this.fields.length === 0 && this.#aside.size === 0) this.pasted = false;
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
