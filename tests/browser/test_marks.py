"""Marked words, as writers and judges see them."""

from playwright.sync_api import expect

from sensitivity.engine.text import Text
from tests.browser.editor import Editor
from tests.factories import make_participant, make_study


def test_marked_words_are_shown_and_stay_as_they_are(live_server, page, audit):
    text = Text.parse_typed("[[The old sailor]] thanked the cook because [[he]] was grateful.")
    flip = make_study([text], "coreference", "same")
    editor = Editor(page).open(live_server.url + make_participant(flip).get_absolute_url())
    marked = ["The", "old", "sailor", "he"]
    expect(page.locator("mark")).to_have_text(marked)
    editor.word("he").click()
    expect(editor.fields).to_have_count(0)
    editor.drag("because", "was")
    expect(page.locator('mark[data-edit="struck"]')).to_have_count(0)
    page.reload()
    audit(page)

    labels = make_study(dataset=flip.dataset, kind="label")
    page.goto(live_server.url + make_participant(labels).get_absolute_url())
    expect(page.locator("mark")).to_have_text(marked)
    audit(page)
