"""The flip study's screen against the real API. All texts here are model-written."""

import re

import pytest
from playwright.sync_api import expect

from annotate.models import Participant, Rewrite
from tests.browser.editor import Editor
from tests.factories import make_participant, make_study, reviews, work

REVIEW = "a warm and funny film ."
API = "**/api/participant/assignments/**"
UNCOVERED = """element => {
    const {left, right, top, bottom} = element.getBoundingClientRect();
    const found = [top + 2, bottom - 2].map(y => document.elementFromPoint((left + right) / 2, y));
    return found.every(each => element.contains(each));
}"""


@pytest.fixture
def start(page, live_server):
    def start(*texts, page=page, **study):
        participant = make_participant(make_study(texts or [REVIEW], **study))
        return Editor(page).open(live_server.url + participant.get_absolute_url())

    return start


def stored():
    return list(Rewrite.objects.filter(withdrawn_at=None).values_list("text", flat=True))


def test_rewrites_are_previewed_saved_locked_and_withdrawn(start):
    editor = start()
    expect(editor.prompt).to_contain_text("Can you change the text so it sounds NEGATIVE?")
    editor.replace("warm", "cold")
    editor.replace("funny", "<b>dull</b>")
    expect(editor.preview).to_have_text("a cold and <b>dull</b> film .")
    editor.save_and_try_another()
    editor.word("warm").click()
    expect(editor.fields).to_have_count(0)

    editor.insert("before", "a", "hardly")
    editor.delete("and")
    editor.save_and_try_another()
    results = ["a cold and <b>dull</b> film .", "hardly a warm funny film ."]
    expect(editor.saved).to_have_text(results)
    assert stored() == results

    editor.withdraw(1)
    editor.replace("warm", "dim")
    editor.save_and_go_on()
    assert stored() == ["hardly a warm funny film .", "a dim and funny film ."]


def test_clicks_drags_and_shift_choose_runs(start):
    editor = start()
    editor.word("warm").dblclick()
    editor.word("and").click()
    expect(editor.fields).to_have_accessible_name("Replace “warm and” with")
    editor.word("warm").click()
    expect(editor.fields).to_have_accessible_name("Replace “and” with")
    editor.tool("Undo").click()
    editor.drag("funny", "warm")
    expect(editor.fields).to_have_accessible_name("Replace “warm and funny” with")
    editor.tool("Undo").click()
    editor.word("a").click()
    editor.word("funny").click(modifiers=["Shift"])
    editor.tool("Delete").click()
    expect(editor.preview).to_have_text("film .")


def test_the_keyboard_alone_is_enough(start, page):
    editor = start()

    def press(keys, then_type=""):
        for key in keys.split():
            page.keyboard.press(key)
        page.keyboard.type(then_type)

    press("Tab ArrowRight Shift+ArrowRight Enter", "not")
    press("Enter Enter Control+Enter")
    expect(editor.saved).to_have_text(["a not funny film ."])
    press("Space Escape ArrowRight Space Tab Tab Tab Enter", "never")
    press("Enter End Delete Control+Shift+Enter")
    expect(editor.position).to_have_count(0)
    assert stored() == ["a not funny film .", "a warm and never funny film"]


def test_a_finger_can_tap_words_and_slide_across_them(start, phone):
    editor = start(page=phone)
    touch = phone.context.new_cdp_session(phone)
    for kind, words in [("Start", [1]), ("Move", [2]), ("Move", [3]), ("End", [])]:
        points = [editor.centre(word) for word in words]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        phone.wait_for_timeout(150)  # any faster is a fling, and Chromium swallows the next tap
    expect(editor.fields).to_be_focused()
    phone.keyboard.insert_text("very " * 20 + "dull")
    editor.word(".").tap()
    editor.tool("Delete").tap()
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    editor.another_button.tap()
    expect(editor.status).to_have_text("Saved.")
    assert stored() == [f"a {'very ' * 20}dull film"]


def test_only_the_first_text_of_an_entailment_pair_can_be_edited(start):
    editor = start(("A dog runs .", "Something moves ."), task="entailment")
    editor.word("moves").click()
    expect(editor.fields).to_have_count(0)
    editor.drag("runs", "moves")
    expect(editor.fields).to_have_count(0)
    editor.drag("runs", 3)
    editor.tool("Delete").click()
    expect(editor.preview).to_have_text("A dog")


def test_a_blank_or_unchanged_rewrite_earns_no_progress(start):
    editor = start()
    editor.next_button.click()
    expect(editor.status).to_have_text("Change at least one word first.")
    editor.replace("warm", "warm")
    editor.next_button.click()
    expect(editor.status).to_contain_text("same as the words it replaces")
    expect(editor.fields).to_have_value("warm")
    editor.word("film").click()
    editor.word("warm").click()
    editor.next_button.click()
    expect(editor.status).to_have_text("Type the new words, or choose Delete or Undo.")
    expect(editor.fields.first).to_have_value("warm")
    expect(editor.fields.last).to_be_focused()
    assert stored() == []


def test_exactly_the_word_after_a_joined_emoji_changes(start):
    editor = start("👩‍👩‍👧 great day")
    editor.replace("great", "awful")
    editor.save_and_try_another()
    assert stored() == ["👩‍👩‍👧 awful day"]


def test_editing_arabic_with_digits_moves_no_word(start):
    editor = start("شاهدت 3 أفلام على Smart TV في 2024")

    def places():
        return [editor.centre(word)["x"] for word in range(8)]

    before = places()
    assert sorted(range(8), key=before.__getitem__) == [7, 6, 4, 5, 3, 2, 1, 0]
    editor.replace(1, "5")
    editor.replace(4, "Old")
    assert places() == before
    editor.save_and_try_another()
    assert stored() == ["شاهدت 5 أفلام على Old TV في 2024"]


def test_enter_during_composition_neither_closes_the_field_nor_submits(start, page):
    editor = start("とても面白い")
    editor.drag(3, 5)
    method = page.context.new_cdp_session(page)
    method.send("Input.imeSetComposition", {"text": "たい", "selectionStart": 2, "selectionEnd": 2})
    for key in ("Enter", "Escape"):
        method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key})
    method.send("Input.insertText", {"text": "退屈"})
    # Safari reports the confirming Enter after the composition has ended.
    editor.fields.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    expect(editor.fields).to_be_focused()
    expect(editor.status).to_be_empty()
    editor.save_and_try_another()
    assert stored() == ["とても退屈"]


def test_translators_and_extensions_do_not_change_what_is_sent(start, page):
    editor = start()
    expect(page.locator(".text")).to_have_attribute("translate", "no")
    page.locator(".word").evaluate_all(
        "words => words.forEach(word => word.innerHTML = '<font>übersetzt</font>')"
    )
    editor.replace(1, "co")
    editor.fields.evaluate(
        """input => {
            input.before(document.createElement("grammar-helper"));
            input.after(document.createElement("input"), "suggestion");
        }"""
    )
    page.keyboard.type("ld")
    editor.save_and_try_another()
    assert stored() == ["a cold and funny film ."]


def test_pasting_is_recorded_for_that_rewrite_only(start, page):
    editor = start()
    editor.replace("warm", "cold")
    for key in "axv":
        page.keyboard.press(f"ControlOrMeta+{key}")
    editor.save_and_try_another()
    editor.replace("funny", "dull")
    editor.save_and_try_another()
    assert [rewrite.pasted for rewrite in Rewrite.objects.all()] == [True, False]


def test_a_reload_and_the_back_button_resume_in_place(start, page):
    editor = start(*reviews(2))
    editor.replace("warm", "cold")
    editor.save_and_go_on()
    editor.replace("warm", "dim")
    editor.save_and_try_another()
    editor.replace("funny", "dul")
    page.reload()
    page.goto("about:blank")
    page.go_back()
    expect(editor.position).to_have_text("Sentence 2 of 2")
    expect(editor.saved).to_have_count(1)
    expect(editor.fields).to_have_value("dul")
    editor.save_and_go_on()
    assert len(stored()) == 3


def test_work_goes_on_offline_and_a_late_refusal_names_its_text(start, page, audit):
    editor = start("a warm film .", "a warm play .", "a warm book .")
    first = page.locator(".text").inner_text()
    page.context.set_offline(True)
    editor.replace("warm", "cold")
    editor.another_button.click()
    expect(editor.status).to_contain_text("Not saved yet")
    expect(page.locator("#saved-list")).to_contain_text("Not saved yet")
    editor.next_button.click()
    editor.replace("warm", "dim")
    editor.next_button.click()
    editor.replace("warm", "dul")
    work(Participant.objects.get(), items=1)  # on another device
    page.context.set_offline(False)

    notice = page.locator(".notice")
    expect(notice).to_contain_text("not kept. You have already finished this text.")
    expect(notice.locator(".quoted")).to_have_text([first, first.replace("warm", "cold")])
    expect(editor.fields).to_have_value("dul")
    audit(page)
    editor.next_button.click()
    editor.wait_until_sent()
    page.reload()
    editor.tool("I have read this").click()
    expect(page.get_by_text("apart from those that we told you were not kept")).to_be_visible()
    assert [text.split()[1] for text in stored()] == ["warm", "dim", "dul"]


def test_a_failed_last_save_holds_back_the_end_and_survives_a_reload(start, page):
    editor = start()
    page.route(API, lambda route: route.fulfill(status=404, body="<h1>No such site</h1>"))
    editor.replace("warm", "cold")
    editor.next_button.click()
    page.reload()
    expect(editor.status).to_contain_text("Not saved yet")
    assert stored() == []
    page.unroute(API)
    expect(editor.position).to_have_count(0, timeout=15_000)
    assert stored() == ["a cold and funny film ."]
    expect(page.get_by_text("All your answers are saved.")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0


def test_a_lost_answer_and_double_clicks_do_no_harm(start, page):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    editor = start()
    page.route(API, lose_the_answer, times=1)
    editor.replace("warm", "cold")
    editor.another_button.dblclick()
    expect(editor.status).to_have_text("Saved.")
    editor.replace("funny", "dull")
    editor.save_and_try_another()
    editor.withdraw(1)
    # The second half of a double click, which finds the next rewrite's button in the same place.
    editor.tool("Withdraw rewrite 1").dispatch_event("click", {"detail": 2})
    expect(editor.status).to_have_text("Rewrite withdrawn.")
    expect(editor.saved).to_have_count(1)
    assert Rewrite.objects.count() == 2


def test_each_tab_keeps_its_own_draft_through_a_reload(start, page):
    first = start()
    second = Editor(page.context.new_page()).open(page.url)
    first.replace("warm", "cold")
    second.replace("funny", "dull")
    page.reload()
    expect(first.fields).to_have_value("cold")


def test_text_that_returns_after_undo_gives_way_to_new_typing(start):
    editor = start()
    editor.replace("warm", "cold")
    editor.tool("Undo").click()
    editor.replace("warm", "dim")
    editor.word("and").click()
    editor.page.keyboard.insert_text("ly")
    expect(editor.fields).to_have_value("dimly")


def test_a_stale_tab_catches_up_and_keeps_what_it_can_of_its_draft(start, page):
    first = start()
    second = Editor(page.context.new_page()).open(page.url)
    second.replace("warm", "dim")
    second.replace("funny", "dull")
    first.replace("warm", "cold")
    first.save_and_try_another()
    expect(second.status).to_contain_text("This was not kept: “dim”")
    expect(second.saved).to_have_text(["a cold and funny film ."])
    second.save_and_try_another()
    expect(first.saved).to_have_text(["a cold and funny film .", "a warm and dull film ."])


def test_it_works_under_a_strict_policy_with_storage_refused(start, page):
    def add_policy(route):
        response = route.fetch()
        policy = "default-src 'self'; require-trusted-types-for 'script'"
        route.fulfill(
            response=response, headers=response.headers | {"content-security-policy": policy}
        )

    page.route(re.compile("/p/"), add_policy)
    page.add_init_script(
        """Object.defineProperty(window, "localStorage", {get() { throw new Error("refused") }});
        window.violations = [];
        addEventListener("securitypolicyviolation", event => violations.push(event.sample));"""
    )
    editor = start()
    editor.replace("warm", "cold")
    editor.save_and_try_another()
    assert page.evaluate("violations") == []


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_axe_finds_no_violation(start, page, audit, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    editor = start(("A dog , I see , runs in a park .", "Something moves ."), task="entailment")
    editor.replace("dog", "statue")
    editor.save_and_try_another()
    editor.insert("before", "runs", "never")
    editor.delete("park")
    page.get_by_text("Using the keyboard").click()
    editor.word("see").click()
    editor.another_button.click()
    expect(editor.status).to_contain_text("Type the new words")
    audit(page)


def test_a_report_can_be_undone_and_its_comment_keeps_the_keys(start, page):
    editor = start()
    editor.replace("warm", "cold")
    page.get_by_text("Report a problem").click()
    page.get_by_label("What is wrong?").press("Control+Enter")
    editor.tool("Skip it: it cannot be done").click()
    expect(editor.tool("Finish")).to_be_visible()
    editor.tool("Go back to it").click()
    expect(editor.fields).to_have_value("cold")
    assert stored() == []
    editor.save_and_go_on()
    assert stored() == ["a cold and funny film ."]


def test_a_withdrawn_step_of_the_tutorial_keeps_its_number(start, page):
    editor = start(tutorial=True)
    editor.replace("glad", "sorry")
    editor.save_and_try_another()
    editor.drag("stayed", "until")
    page.keyboard.insert_text("left before")
    editor.save_and_try_another()
    editor.withdraw(1)
    expect(page.locator("#lesson-step")).to_have_text("Step 1 of 3.")


@pytest.mark.parametrize("height", [640, 320], ids=["no keyboard", "keyboard"])
def test_on_a_phone_the_question_the_field_and_save_are_in_reach(start, phone, height):
    premise = " ".join(["The committee met again on Tuesday to discuss the budget."] * 5)
    pair = (premise, "The committee has talked about money more than once already.")
    phone.set_viewport_size({"width": 360, "height": 640})
    editor = start(pair, task="entailment", page=phone)

    def assert_in_reach(*locators):
        for locator in locators:
            expect(locator).to_be_in_viewport(ratio=0.99)
            assert locator.evaluate(UNCOVERED)

    assert_in_reach(editor.prompt, editor.another_button, editor.next_button)
    for word in (1, 27, 48):
        phone.set_viewport_size({"width": 360, "height": 640})
        editor.word(word).tap()
        phone.set_viewport_size({"width": 360, "height": height})
        phone.keyboard.insert_text(f"never once in {word} years, or so they say, thought")
        assert_in_reach(editor.fields, editor.prompt, editor.tool("Undo"), editor.another_button)
        assert editor.fields.evaluate("field => field.scrollHeight <= field.clientHeight + 1")
        editor.save_and_try_another()
        assert_in_reach(editor.status)
