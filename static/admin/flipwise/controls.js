// Buttons that copy an element's text, boxes that tick a whole form, and notes on a form's values.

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

for (const note of document.querySelectorAll("[data-describes-form]")) {
  const form = note.closest("form");
  if (!form) continue;
  const describe = async () => {
    const request = { method: "POST", body: new FormData(form) }; // A prompt is too long for a URL.
    const response = await fetch(note.getAttribute("data-describes-form") ?? "", request);
    note.textContent = response.ok && !response.redirected ? await response.text() : "";
  };
  form.addEventListener("change", describe);
  describe();
}

export {};
