import pytest
from django.test import Client

from annotate.models import Judgement, Participant
from tests.factories import make_participant, make_study, reviews

pytestmark = pytest.mark.django_db


class Api:
    def __init__(self, **study):
        self.participant = make_participant(make_study(reviews(3), kind="label", **study))
        self.client = Client(headers={"Authorization": f"Bearer {self.participant.token}"})
        self.items = self.client.get("/api/participant/state/").json()["items"]

    def answer(self, number, answer, revision=0):
        url = f"/api/participant/assignments/{self.items[number]['id']}/judgement/"
        body = {"answer": answer, "revision": revision}
        return self.client.put(url, body, content_type="application/json").status_code

    def hand_in(self):
        return self.client.post("/api/participant/hand-in/")


def stored():
    return [str(judgement) for judgement in Judgement.objects.all()]


def test_only_the_last_answer_can_be_corrected_and_a_stale_copy_changes_nothing():
    api = Api()
    steps = [("positive", 0), ("positive", 0), (None, 1), ("positive", 0)]
    assert [api.answer(0, *step) for step in steps] == [200, 200, 200, 409]
    assert api.answer(0, "negative", 1) == 409  # another tab's correction
    assert api.answer(1, "neutral") == 400
    assert api.answer(1, "negative") == 200
    assert api.answer(0, "negative", 2) == 409
    assert stored() == ["makes no sense", "negative"]


def test_the_end_needs_every_answer():
    api = Api()
    api.answer(0, "positive")
    assert api.hand_in().status_code == 409
    api.answer(1, "positive")
    api.answer(2, "positive")
    assert api.hand_in().json() == api.hand_in().json() == {"stage": "finished"}
    assert api.answer(2, "negative", 1) == 409


def test_attention_items_look_like_any_other_and_practice_is_explained():
    api = Api(attention_checks=2, tutorial=True)
    assert [set(item) - {"id", "segments", "done", "number"} for item in api.items] == [
        *[{"lesson"}] * 2,
        *[set()] * 5,
    ]


@pytest.mark.parametrize(("corrects", "stage"), [(True, "finished"), (False, "screened_out")])
def test_a_slip_on_an_attention_item_can_be_corrected(corrects, stage):
    api = Api(attention_checks=1, screen_out_after=1)
    for number, assignment in enumerate(api.participant.assignments.all()):
        api.answer(number, None)
        if corrects and assignment.item.label:
            api.answer(number, assignment.item.label.name, 1)
    api.hand_in()
    assert Participant.objects.get().stage == stage
