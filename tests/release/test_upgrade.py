"""An installation that release 0.1.0 left in mid-study goes on, however it is brought here."""

import json

import httpx
import pytest
from django.core.management import CommandError

from tests.release import batch
from tests.release.browsing import Visitor
from tests.release.databases import load_sqlite
from tests.release.recorded import FACTS, FOLDER, OUTPUTS, assert_kept, rows, table

TABLES = [
    line for line in OUTPUTS if line.startswith(("export ", "pay ")) and "contrast" not in line
]
AUTHORISED = {"Authorization": f"Token {FACTS['api_token']}"}


def assert_tables_are_the_releases(outputs):
    for line in TABLES:
        assert_kept(table(outputs[line]), table(OUTPUTS[line]), line)


def assert_the_studies_go_on(http):
    def download(study, name):
        response = http.get(f"/api/v1/studies/{study}/tables/{name}/", headers=AUTHORISED)
        return rows(response.raise_for_status().text)

    def finished(study):
        return sum(row["stage"] == "finished" for row in download(study, "participants"))

    before = finished(1), finished(3)
    writer = Visitor(http, FACTS["writer"]["link"])
    assert FACTS["writer"]["link"].split("/")[-2] in http.get(writer.link).text
    assert_kept(writer.state(), FACTS["writer"]["state"])
    writer.flip_all(lambda item: 2)
    assert "FINISHED" in http.get(writer.link).text
    assert sum("so-so" in row["rewritten"] for row in download(1, "rewrites")) == 1

    Visitor(http, FACTS["judge"]["link"]).judge()

    query = "?STUDY_ID=0123456789abcdef01234567&PROLIFIC_PID=scripted_9"
    Visitor.arriving(http, FACTS["study_links"]["pilot"] + query).flip_all()
    assert (finished(1), finished(3)) == (before[0] + 2, before[1] + 1)


@pytest.fixture(params=["in place", "from the backup"])
def brought_here(request, flipwise):
    """On PostgreSQL, if it is installed."""
    if request.param == "in place":
        request.getfixturevalue("upgraded")
    else:
        request.getfixturevalue("empty")
        flipwise("restore", FOLDER / "backup.zip")


def test_the_tables_are_the_same_and_the_studies_go_on(brought_here, http, data_folder):
    assert_tables_are_the_releases(batch.outputs(TABLES))
    assert list(data_folder.glob("models/majority-1-*/training.json"))
    assert_the_studies_go_on(http)


def test_an_embedded_installation_is_upgraded_in_place(embedded):
    load_sqlite(embedded.folder / "data")
    assert_tables_are_the_releases(batch.outputs_of(embedded, ["migrate", *TABLES]))
    with (
        embedded.serving("serve", "--workers", 0) as printed,
        httpx.Client(base_url=printed["Site"], trust_env=False, timeout=120) as http,
    ):
        assert "Password" not in printed  # it has its account already
        assert_the_studies_go_on(http)


def test_nothing_that_was_paid_is_paid_again(upgraded, prolific, flipwise):
    def due(study):
        return {row["recruiter_id"]: row["due"] for row in rows(flipwise("pay", study).out)}

    paid = FACTS["prolific"]["cents"]
    assert paid
    assert {due("pilot")[person] for person in paid} == set(due("panel").values()) == {"0.00"}
    for study, way in [("pilot", "--prolific"), ("pilot", "--by-hand"), ("panel", "--by-hand")]:
        assert flipwise("pay", study, way).err.split()[-1] == "0.00"

    # One person's submission came in after the release's approvals.
    flipwise("pay", "pilot", "--approve", "--confirm", "4.50")
    assert prolific.statuses == FACTS["prolific"]["statuses"] | {"scripted_7": "APPROVED"}
    assert (prolific.cents, prolific.pay_calls) == (paid, 0)


def test_the_regression_gives_the_releases_answer(upgraded, flipwise):
    line = "analyze --study pilot --json"
    now, released = (json.loads(text) for text in (flipwise(*line.split()).out, OUTPUTS[line]))
    assert (now["rows"], now["groups"]) == (released["rows"], released["groups"])
    for name, coefficient in released["coefficients"].items():
        found = {key: now["coefficients"][name][key] for key in coefficient}
        assert found == pytest.approx(coefficient, rel=1e-3, abs=1e-3)


def test_a_model_that_the_release_trained_still_serves(upgraded, data_folder, flipwise):
    (model,) = data_folder.glob("models/*")
    models = "--task-model", model, "--sampler", FOLDER / "tiny-sampler"
    with pytest.raises(CommandError, match="trained on"):
        flipwise("estimate", "training", *models)
    flipwise("estimate", "reviews", "--limit", 2, *models)
    estimates = rows(flipwise("export", "estimates", "--dataset", "reviews").out)
    new = [(row["item"], row["prediction"]) for row in estimates if row["run"] == "4"]
    assert new == [(item, "positive") for item in "12"]
