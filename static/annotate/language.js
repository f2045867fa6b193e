// What the page says, in the study's language. The twin of annotate/languages/speech.py.

const given = globalThis.document?.getElementById("language")?.textContent;
/** @type {{strings: Record<string, string | string[]>, plurals: number[]}} */
const { strings, plurals } = given ? JSON.parse(given) : { strings: {}, plurals: [] };

/**
 * @param {string} message
 * @param {Record<string, string | number>} [values]
 */
export function gettext(message, values = {}) {
  const said = strings[message];
  return fill(typeof said === "string" ? said : message, values);
}

/**
 * @param {string} singular
 * @param {string} plural
 * @param {number} count
 */
export function ngettext(singular, plural, count) {
  const forms = strings[singular];
  const said = Array.isArray(forms) && forms[plurals[count < 100 ? count : 100 + (count % 100)]];
  return fill(said || (count === 1 ? singular : plural), { count });
}

/**
 * @param {string} said
 * @param {Record<string, string | number>} values
 */
function fill(said, values) {
  return said.replace(/%\((\w+)\)s/g, (whole, name) => String(values[name] ?? whole));
}
