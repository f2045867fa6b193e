// A word is whatever stands between spaces, so "again." is one word. When a person replaces it or
// inserts beside it, they mean the letters: the marks stay where they were. No DOM here.

const STOPS = String.raw`\p{Terminal_Punctuation}…`;
const DOUBLE_QUOTES = `"“”„«»‹›`;
const SINGLE_QUOTES = "'‘’‚";
const STOP = new RegExp(`[${STOPS}]`, "gu");
const ENDS_IN_STOP = new RegExp(`[${STOPS}]$`, "u");
const BEGINS_WITH_STOP = new RegExp(`^[${STOPS}]`, "u");
const PAIRED = new RegExp(String.raw`[\p{Ps}\p{Pe}${DOUBLE_QUOTES}]`, "u");
const SENTENCE = /^\P{Ll}.*\p{Sentence_Terminal}$/u;
const ABBREVIATION = /^((\p{L}\.)+\p{L}|\p{Lu}\p{Ll}?)\.$/u;

export class Punctuated {
  /** The marks before the letters. */
  #lead = "";
  /** And those after them. */
  #trail = "";
  #core;
  #leading;
  #trailing;

  /**
   * @param {string} run The characters of some adjacent words.
   * @param {string[]} words All the words of their segment.
   * @param {number} start The run's first word among those.
   * @param {number} end The one after its last.
   */
  constructor(run, words, start, end) {
    // Unless a segment both opens and closes a single quote, its marks are apostrophes.
    const quotes = [/^['‘‚]/, /['’‘]\p{P}*$/u].every((side) => words.some((one) => side.test(one)));
    const paired = DOUBLE_QUOTES + (quotes ? SINGLE_QUOTES : "");
    this.#leading = new RegExp(String.raw`^[\p{Ps}¿¡${paired}]*`, "u");
    this.#trailing = new RegExp(String.raw`[\p{Pe}${STOPS}${paired}]*$`, "u");

    // A mark that is a word of its own was chosen on purpose, and goes with the rest.
    const [first, last] = [words[start], words[end - 1]];
    const keepsDot = end < words.length && ABBREVIATION.test(last);
    const lead = /\P{P}/u.test(first) ? marks(first, this.#leading) : "";
    const trail = /\P{P}/u.test(last) && !keepsDot ? marks(last, this.#trailing) : "";
    const inner = run.slice(lead.length, run.length - trail.length);
    // A bracket or a quotation mark goes if its partner may be among the words that go.
    this.#lead = PAIRED.test(inner) ? "" : lead;
    this.#trail = PAIRED.test(inner) ? marks(trail, new RegExp(`[${STOPS}]*$`, "u")) : trail;
    this.#core = run.slice(this.#lead.length, run.length - this.#trail.length);
  }

  /** @param {string} text Its own marks go before those of the words. */
  replace(text) {
    if (text === this.#core) return text; // the marks are all that the person wants gone
    return this.#close(this.#open(text));
  }

  /**
   * @param {string} text
   * @param {string} space
   */
  insertBefore(text, space) {
    return this.#lead + text + space + this.#core + this.#trail;
  }

  /**
   * @param {string} text
   * @param {string} space
   */
  insertAfter(text, space) {
    const word = this.#lead + this.#core;
    if (BEGINS_WITH_STOP.test(text)) return this.#close(word + text);
    if (SENTENCE.test(text) && /\p{Sentence_Terminal}/u.test(this.#trail)) {
      return word + this.#trail + space + text;
    }
    return this.#close(word + space + text);
  }

  /** @param {string} text */
  #open(text) {
    return marks(text, this.#leading) ? text : this.#lead + text;
  }

  /** @param {string} text */
  #close(text) {
    const own = marks(text, this.#trailing);
    const hasStop = [...own].some((mark) => ENDS_IN_STOP.test(mark));
    const trail = hasStop ? this.#trail.replace(STOP, "") : this.#trail;
    return text + [...trail].filter((mark) => !own.includes(mark)).join("");
  }
}

/**
 * @param {string} text
 * @param {RegExp} pattern
 */
function marks(text, pattern) {
  return text.match(pattern)?.[0] ?? "";
}
