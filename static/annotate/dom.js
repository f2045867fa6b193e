/**
 * Make an element. Strings among the children stay text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** @param {string} id */
export function byId(id) {
  const node = document.getElementById(id);
  if (!node) throw new Error(`The page has no #${id}.`);
  return node;
}

/**
 * Act on a click, but not on the second half of a double click or on a key held down. By then a
 * quick server has answered, and the same button would act on something else.
 * @param {HTMLElement} button
 * @param {() => void} action
 */
export function onPress(button, action) {
  button.addEventListener("click", (event) => {
    if (event.detail <= 1) action();
  });
  button.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
}

/**
 * A task's wording gives its labels in capitals, or in quotation marks if its script has none.
 * @param {string} sentence
 */
export function stressCapitals(sentence) {
  return sentence
    .split(/(\p{Lu}{2,}(?:[ -]\p{Lu}{2,})*|\p{Quotation_Mark}[\p{Lo}\p{Lm}\p{M} ]+\p{Quotation_Mark})/u)
    .map((part, index) => (index % 2 ? element("strong", {}, part) : part));
}
