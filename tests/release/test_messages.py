"""Messages that release 0.1.0 left in Redis get their work done by today's worker."""

import re
import time
from functools import partial

from celery import Celery
from django.contrib.auth import get_user_model

from testbed import services
from tests.fake_prolific import TOKEN
from tests.release.recorded import FACTS, FOLDER, rows

TASKS = {
    "sensitivity.estimate_sentences",
    "sensitivity.train",
    "analysis.make_report",
    "annotate.do_chore",
}


def patiently(is_done):
    """Asking ten times a second would cost as much as the work."""
    return is_done() or time.sleep(1)


def test_a_worker_does_what_the_releases_messages_ask(processes, prolific, http, client):
    def get(path):
        headers = {"Authorization": f"Token {FACTS['api_token']}"}
        return http.get(f"/api/v1/{path}", headers=headers).raise_for_status()

    def table(scope, name):
        return rows(get(f"{scope}/tables/{name}/").text)

    def prolific_status():
        people = rows(client.get("/admin/annotate/study/1/payments.csv").getvalue().decode())
        return next(row["prolific_status"] for row in people if row["recruiter_id"] == "scripted_8")

    def is_trained():
        return len(table("datasets/3", "predictions")) == 28

    client.defaults["HTTP_HOST"] = "localhost"
    admin = get_user_model().objects.get(username="admin")
    client.force_login(admin, "django.contrib.auth.backends.ModelBackend")
    prolific.statuses["scripted_8"] = "ACTIVE"
    work = {
        "the estimates": lambda: get("runs/3/").json()["state"] == "finished",
        "the training": is_trained,
        "the report": lambda: client.get("/admin/analysis/document/1/").status_code == 200,
        "the scores": lambda: all(row["prediction"] for row in table("studies/1", "rewrites")),
        "Prolific's statuses": lambda: prolific_status() == "ACTIVE",
        "the rehearsal": lambda: (
            [row["stage"] for row in table("studies/2", "participants") if row["simulated"] == "1"]
            == ["finished", "finished"]
        ),
    }
    assert [name for name, is_done in work.items() if is_done()] == []
    assert {message["task"] for message in FACTS["messages"]} == TASKS

    with services.redis_server() as broker:
        with Celery(set_as_current=False) as bare, bare.connection_for_write(broker) as connection:
            for message in FACTS["messages"]:
                content = message["task"], message["args"], message["kwargs"]
                bare.send_task(*content, queue="celery", connection=connection)
        site = processes(
            CELERY_BROKER_URL=broker,
            FLIPWISE_TASK_FUNCTIONS="lexicon=lexicon.classify",
            PROLIFIC_API_URL=prolific.url,
            PROLIFIC_API_TOKEN=TOKEN,
            HF_HUB_OFFLINE="1",
        )
        # The stored run names its sampler by a folder within the worker's own.
        with services.running(site.command("worker", "--threads", 1), env=site.env, cwd=FOLDER):
            for name, is_done in work.items():
                services.wait_for(partial(patiently, is_done), name, 300)

    assert get("runs/3/").json()["progress"] == {"done": 8, "failed": 0, "total": 8}
    report = client.get("/admin/analysis/document/1/").content.decode()
    assert re.search(r"flips ~ confirmed\b", report)  # the option that was stored with it
