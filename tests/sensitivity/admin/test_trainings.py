import pytest

from sensitivity.models import Training
from tests.factories import make_dataset, reviews
from tests.pages import form_values

pytestmark = pytest.mark.django_db
LIST = "/admin/sensitivity/training/"


@pytest.mark.parametrize("kind", ["majority", "sampler"])
def test_too_few_texts_are_refused_before_anything_starts(admin_client, kind):
    form = form_values(admin_client.get(f"{LIST}add/"), "training_form")
    page = admin_client.post(
        f"{LIST}add/", form | {"dataset": make_dataset(reviews(3)).pk, "kind": kind}
    )
    assert "needs 10 different" in page.text
    assert not Training.objects.exists()


def test_its_own_page_stops_it(admin_client):
    training = Training.objects.create(dataset=make_dataset())
    assert 'value="stop"' in admin_client.get(f"{LIST}{training.pk}/change/").text
    action = {"action": "stop", "index": 0, "_selected_action": training.pk, "back_to": training.pk}
    page = admin_client.post(LIST, action, follow=True).text
    assert all(part in page for part in (": Stopped.", 'value="retry"'))
