"""After any mix of faults, each answer is stored or its author was told that it was not."""

from collections import Counter

import pytest

from annotate.models import Judgement, Rewrite
from tests.browser.node import run_script
from tests.factories import make_participant, make_study, reviews


@pytest.mark.parametrize("kind", ["flip", "label"])
def test_the_database_holds_what_people_were_not_told_was_lost(live_server, request, kind):
    count = request.config.getoption("--sequences") // 3 + 1
    study = make_study(reviews(6), kind=kind, per_item=count)
    study.questions.create(name="more", prompt="Anything else?")
    people = [make_participant(study) for _ in range(count)]
    given = {"api": f"{live_server.url}/api/participant/", "tokens": [one.token for one in people]}
    walks = run_script("rough_network.js", given)

    for person, walk in zip(people, walks, strict=True):
        assert stored(person) == model(one for one in walk["done"] if not one["told"])
        assert walk["allSaved"] == (not any(one["told"] for one in walk["done"]))
    seen = sum((Counter(walk["seen"]) for walk in walks), Counter())
    assert seen.keys() == {"arrives", "lost", "reply lost", "proxy", "late", "reload"}
    assert any(one["told"] for walk in walks for one in walk["done"])


def model(requests):
    """The last word on each thing stands."""
    state = {}
    for request in requests:
        _, item, action, key, *_ = [*request["path"].split("/"), "", ""]
        body = request.get("body", {})
        if request["path"] == "questionnaire/":
            state["questionnaire"] = body["answers"]["q-more"]
        elif request["method"] == "DELETE":
            state.pop(key if action == "rewrites" else (item, action), None)
        elif action == "rewrites":
            state[key] = body["edits"][0]["text"]
        elif action in ("judgement", "report"):
            state[item, action] = body.get("answer") or body["comment"]
    return state


def stored(person):
    person.refresh_from_db()
    rewrites = Rewrite.objects.filter(assignment__participant=person, withdrawn_at=None)
    labels = Judgement.objects.filter(assignment__participant=person)
    return {
        "questionnaire": person.questionnaire["more"],
        **{str(one.key): one.as_edits[0].text for one in rewrites},
        **{(str(one.assignment_id), "judgement"): str(one) for one in labels},
        **{(str(one.pk), "report"): one.comment for one in person.assignments.exclude(problem="")},
    }
