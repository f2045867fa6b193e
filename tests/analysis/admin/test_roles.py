import pytest
from django.contrib.auth.models import User

from sensitivity.models import Run
from tests.factories import make_dataset, make_participant, make_run, make_study, make_user, work

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    dataset = make_dataset(name="secret-data")
    study = make_study(dataset=dataset, name="secret-study", recruiter="lab")
    work(make_participant(study, id="secret-id"))
    make_run(dataset, [1.0])
    return study


def test_a_superuser_adds_a_researcher_in_one_step(admin_client):
    group = make_user().groups.get()
    form = {"username": "new", "password1": "a long phrase", "password2": "a long phrase"}
    admin_client.post("/admin/auth/user/add/", form | {"role": group.pk})
    user = User.objects.get(username="new")
    assert user.is_staff
    assert user.has_perms(["annotate.pay_study", "analysis.add_report", "sensitivity.add_run"])
    assert not user.has_perm("auth.add_user")


def test_a_shared_data_set_does_not_bring_its_studies_along(study, client):
    user = make_user()
    study.dataset.editors.add(user)
    client.force_login(user)
    url = f"/admin/analysis/dataset/{study.dataset_id}/flips.csv"
    assert b"secret-study" not in client.get(url).getvalue()
    study.viewers.add(user)
    assert b"secret-study" in client.get(url).getvalue()


def test_list_actions_skip_what_one_may_only_see(study, client):
    user = make_user()
    study.dataset.viewers.add(user)
    client.force_login(user)
    action = {"action": "resume", "index": 0, "_selected_action": Run.objects.get().pk}
    Run.objects.update(state="stopped")
    client.post("/admin/sensitivity/run/", action)
    assert Run.objects.get().state == "stopped"
    study.dataset.editors.add(user)
    client.post("/admin/sensitivity/run/", action)
    assert Run.objects.get().state == "finished"


def test_only_the_owner_shares(study, client):
    owner, editor = make_user(), make_user()
    study.dataset.owner = owner
    study.dataset.save()
    study.dataset.editors.add(editor)
    url = f"/admin/sensitivity/dataset/{study.dataset_id}/change/"
    for user, expected in ((editor, owner), (owner, editor)):
        client.force_login(user)
        client.post(url, {"name": "data", "owner": editor.pk, "editors": editor.pk})
        study.dataset.refresh_from_db()
        assert study.dataset.owner == expected
