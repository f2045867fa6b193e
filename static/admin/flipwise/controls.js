// Buttons that copy an element's text, and boxes that tick a whole form.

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

export {};
