// What the participant API sends, and the globals of Django's JavaScript catalogue.

/** Puts `text` in place of the words from `start` up to, but not including, `end`. */
interface Edit {
  start: number;
  end: number;
  text: string;
}

interface Segment {
  name: string;
  words: string[];
  /** What stands before each word, and after the last. */
  gaps: string[];
}

interface Rewrite {
  id: string;
  edits: Edit[];
}

/** All that the editor needs. Words are numbered from 0, straight through the segments. */
interface Item {
  segments: Segment[];
  editable: number[];
  rewrites: Rewrite[];
}

interface Assignment extends Item {
  id: number;
  statement: string;
  request: string;
}

interface State {
  progress: { done: number; total: number };
  assignment: Assignment | null;
}

declare function gettext(message: string): string;
declare function ngettext(singular: string, plural: string, count: number): string;
declare function interpolate(format: string, values: object, named: true): string;
