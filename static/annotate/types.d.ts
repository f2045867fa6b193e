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
  /** The words that the question is about, numbered within this segment. */
  marked?: number[];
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
  /** In the tutorial. `say` is empty once every step is done. */
  lesson?: { say: string; steps: number };
}

interface State {
  progress: { done: number; total: number };
  bonus: string;
  assignment: Assignment | null;
}

/** A label of null means "makes no sense". */
interface Answer {
  label: string | null;
  revision: number;
}

interface LabelItem {
  id: number;
  number: number;
  segments: Segment[];
  done: boolean;
  answer?: Answer;
  lesson?: { label: string; explanation: string };
}

/** The answer to a save has the stage alone. */
interface LabelState {
  stage: string;
  total: number;
  labels: { name: string; statement: string }[];
  items?: LabelItem[];
}

declare function gettext(message: string): string;
declare function ngettext(singular: string, plural: string, count: number): string;
declare function interpolate(format: string, values: object, named: true): string;
