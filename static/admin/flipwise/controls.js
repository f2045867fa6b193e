// Small behaviours that a page asks for with a data attribute.

const TYPING_PAUSE_MS = 400;

for (const button of document.querySelectorAll("[data-copies]")) {
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.getAttribute("data-copies") ?? "");
    if (!source) return;
    getSelection()?.selectAllChildren(source); // Plain http has no clipboard, so this must do.
    await navigator.clipboard?.writeText(source.textContent ?? "");
    if (navigator.clipboard) button.textContent = "Copied";
  });
}

for (const all of document.querySelectorAll("input")) {
  if (!all.hasAttribute("data-ticks-all")) continue;
  all.addEventListener("change", () => {
    for (const box of all.form?.querySelectorAll("input") ?? []) {
      if (box.name === "chosen") box.checked = all.checked;
    }
  });
}

// A note on what the form's values would do, which follows the typing one request at a time.
for (const note of document.querySelectorAll("[data-describes-form]")) {
  const form = note.closest("form");
  if (!form) continue;
  note.setAttribute("tabindex", "0"); // A long note scrolls, which a keyboard must be able to do.
  let [timer, latest] = [0, Promise.resolve()];
  const describe = async () => {
    const request = { method: "POST", body: new FormData(form) }; // A prompt is too long for a URL.
    const address = note.getAttribute("data-describes-form") ?? "";
    const response = await fetch(address, request).catch(() => null);
    note.textContent = response?.ok && !response.redirected ? await response.text() : "";
  };
  const soon = () => {
    clearTimeout(timer);
    timer = window.setTimeout(() => (latest = latest.then(describe)), TYPING_PAUSE_MS);
  };
  // A model's name is looked up, so it must be whole first.
  form.addEventListener(note.hasAttribute("data-as-typed") ? "input" : "change", soon);
  latest = describe();
}

// A field that does not apply is hidden, unless it holds something other than its usual value.
for (const field of document.querySelectorAll("[data-unless]")) {
  const [form, row] = [field.closest("form"), field.closest(".form-row")];
  if (!form || !(row instanceof HTMLElement)) continue;
  /** @type {[Record<string, string[]>, string]} */
  const [unless, usual] = JSON.parse(field.getAttribute("data-unless") ?? "");
  const update = () => {
    const values = new FormData(form);
    const own = String(values.get(field.getAttribute("name") ?? ""));
    const isUsual = own === usual || (own !== "" && usual !== "" && Number(own) === Number(usual));
    const rules = Object.entries(unless);
    row.hidden = isUsual && rules.some(([name, among]) => among.includes(String(values.get(name))));
  };
  form.addEventListener("change", update);
  update();
}

// A part of the page that is dear to work out, and so comes after the rest.
for (const part of document.querySelectorAll("[data-loads]")) {
  const response = await fetch(part.getAttribute("data-loads") ?? "").catch(() => null);
  if (response?.ok && !response.redirected) part.innerHTML = await response.text();
  else part.textContent = "This could not be loaded. Open the page again.";
}

export {};
