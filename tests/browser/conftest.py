from pathlib import Path

import pytest

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
STANDARDS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]


@pytest.fixture
def phone(browser):
    size = {"width": 360, "height": 740}
    with browser.new_context(viewport=size, has_touch=True, is_mobile=True) as context:
        yield context.new_page()


@pytest.fixture
def audit():
    """Asserts that axe finds nothing on a page, and that it does not scroll sideways."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed: run `npm ci`")

    def audit(page):
        page.wait_for_load_state()
        page.evaluate("Promise.all(document.getAnimations().map(each => each.finished))")
        page.evaluate(AXE.read_text())
        found = page.evaluate("runOnly => axe.run({runOnly})", STANDARDS)["violations"]
        assert [(each["id"], node["html"]) for each in found for node in each["nodes"]] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    return audit
