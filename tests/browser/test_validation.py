"""A flip study, its validation set up in the admin, and the regression on confirmed flips."""

import json
import zipfile

from playwright.sync_api import expect

from annotate.models import Study
from tests.browser.admin import enter_as, follow
from tests.browser.editor import Editor
from tests.factories import make_dataset, make_participant, make_run, make_study, reviews

SENTENCES = 6


def test_from_rewrites_to_a_regression_on_confirmed_flips(
    live_server, page, admin_user, client, flipwise
):
    run = make_run(make_dataset(reviews(SENTENCES)), [0.2, 2.5, 0.9, 1.7, 0.4, 3.0])
    study = make_study(dataset=run.dataset, run=run, name="flips", per_item=2)
    confirmable = 0
    for person in range(2):
        editor = Editor(page).open(live_server.url + make_participant(study).get_absolute_url())
        for item in range(SENTENCES):
            words = ["review", "is", "warm", "funny"][: 1 + (item + person) % 3]
            for word in words:
                editor.replace(word, f"awful{person}")
                editor.save_and_try_another()
            confirmable += len(words)
            editor.replace("and", f"junk{person}")
            editor.save_and_go_on()

    enter_as(admin_user, page, live_server, client)
    page.goto(f"{live_server.url}/admin/annotate/study/{study.pk}/results/")
    page.get_by_role("link", name="Have others validate the rewrites").click()
    page.get_by_label("Annotators per item").fill("1")
    page.get_by_label("Items per participant").fill("50")
    page.get_by_role("button", name="Create the draft").click()
    page.get_by_role("button", name="Open", exact=True).click()
    study_page = page.url
    page.goto(page.locator("#link").inner_text())
    page.get_by_role("button", name="Start").click()
    page.get_by_role("button", name="Continue").click()
    for _ in range(2):
        page.get_by_role("button", name="POSITIVE").click()
        page.get_by_role("button", name="Continue").click()
    for _ in range(confirmable + 2 * SENTENCES):
        page.keyboard.press("1" if "awful" in page.locator("#texts").inner_text() else "2")
    page.get_by_role("button", name="Finish").click()
    expect(page.get_by_text("All your answers are saved")).to_be_visible(timeout=60_000)

    page.goto(study_page)
    follow(page, "Results")
    with page.expect_download() as download:
        page.get_by_role("link", name="Contrast set").click()
    lines = zipfile.ZipFile(download.value.path()).read("contrast_set.jsonl").splitlines()
    assert len(lines) == confirmable
    assert Study.objects.get(validates=study).participants.get().stage == "finished"

    def fit(outcome):
        formula = f"{outcome} ~ sensitivity + (1 | item) + (1 | annotator)"
        return json.loads(flipwise("analyze", "--study", study, "--formula", formula, "--json").out)

    confirmed, everything = fit("confirmed_flips"), fit("flips")
    assert confirmed["rows"] == 2 * SENTENCES
    assert confirmed["coefficients"] != everything["coefficients"]
