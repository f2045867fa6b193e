import pytest

from sensitivity.models import Estimate, Run
from tests.factories import make_dataset, make_run, make_study, make_user, reviews

pytestmark = pytest.mark.django_db


def test_the_page_says_in_a_sentence_what_goes_and_what_is_in_the_way(client):
    dataset = make_dataset(reviews(3), name="films")
    dataset.owner = user = make_user()
    dataset.save()
    client.force_login(user)

    def said(row):
        return client.get(f"/admin/sensitivity/{row._meta.model_name}/{row.pk}/delete/").text

    assert "This deletes the data set “films”, with 3 sentences." in said(dataset)
    run = make_run(dataset, [1, 2, 3])
    assert f"This deletes {run}, with 3 estimates." in said(run)
    make_study(dataset=dataset, name="mine", owner=user)
    make_study(dataset=dataset, name="secret")
    users = "the study “mine” and 1 study that you cannot see"
    assert f"{run} cannot be deleted while in use by {users}." in said(run)
    assert all(part in said(dataset) for part in (str(run), "the study “mine”", "1 study that"))
    assert "secret" not in said(dataset.sentences.first())
    client.post(f"/admin/sensitivity/run/{run.pk}/delete/", {"post": "yes"})
    assert Run.objects.exists()


def test_a_failed_estimate_shows_its_reason_and_stays_in_its_run(admin_client):
    make_run(make_dataset(), [1])
    Estimate.objects.update(state="failed", sensitivity=None, error="It is too long.")
    assert "Failed. It is too long." in admin_client.get("/admin/sensitivity/estimate/").text
    url = f"/admin/sensitivity/estimate/{Estimate.objects.get().pk}/delete/"
    assert admin_client.post(url, {"post": "yes"}).status_code == 403
