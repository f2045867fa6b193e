// Keeps the question at the top of the screen and Save at its bottom, with the field between them.
// flip.css makes both stick. This tells it their heights, and what a keyboard covers.

/**
 * @param {HTMLElement} top
 * @param {HTMLElement} bottom
 */
export function keepInReach(top, bottom) {
  const root = document.documentElement;
  const measure = () => {
    // Safari lays its keyboard over the page, where other browsers make the page shorter.
    const view = visualViewport && visualViewport.scale < 1.01 ? visualViewport : null;
    const lengths = {
      above: view?.offsetTop ?? 0,
      below: view ? root.clientHeight - view.height - view.offsetTop : 0,
      prompt: top.offsetHeight,
      dock: bottom.offsetHeight,
      // In some languages the field's tools take two rows.
      tools: document.querySelector(".field.active .tools")?.clientHeight ?? 0,
    };
    for (const [name, length] of Object.entries(lengths)) {
      root.style.setProperty(`--${name}`, `${Math.max(0, Math.round(length))}px`);
    }
  };
  const refit = () => {
    measure();
    document.activeElement?.closest(".field textarea")?.scrollIntoView({ block: "nearest" });
  };
  const observer = new ResizeObserver(refit);
  for (const each of [top, bottom]) observer.observe(each);
  document.addEventListener("focusin", () => requestAnimationFrame(refit));
  visualViewport?.addEventListener("resize", refit);
  visualViewport?.addEventListener("scroll", measure);
}
