// Keeps the elements marked data-live="name" current, from a fresh copy of the same page.

const INTERVAL_MS = 5000;

async function refresh() {
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const name = CSS.escape(fresh.getAttribute("data-live") ?? "");
    const shown = document.querySelector(`[data-live="${name}"]`);
    // By their text, since a form's CSRF token differs every time.
    if (shown && shown.textContent !== fresh.textContent) shown.replaceWith(fresh);
  }
}

while (document.querySelector("[data-live]")) {
  await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
  // While the server is away the last figures stay, and the next round tries again.
  if (!document.hidden) await refresh().catch(() => {});
}

export {};
