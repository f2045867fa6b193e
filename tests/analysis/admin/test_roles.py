import pytest
from django.contrib.auth.models import User

from annotate.models import Study
from sensitivity.access import by_name
from sensitivity.errors import FlipwiseError
from sensitivity.models import Dataset, Run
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
    page = client.post("/admin/sensitivity/run/", action, follow=True)
    assert "Left alone: 1 run that you may only read" in page.text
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


def test_an_owner_who_hands_a_study_over_stays_an_editor_and_can_no_longer_delete_it(client):
    owner, heir, viewer = make_user(), make_user(), make_user("Viewers")
    study = make_study(owner=owner)
    client.force_login(owner)
    url = f"/admin/annotate/study/{study.pk}/"
    for refused in ({"owner": ""}, {"owner": viewer.pk}, {"owner": owner.pk, "editors": viewer.pk}):
        assert "Nothing was saved" in client.post(f"{url}sharing/", refused).text
    page = client.post(f"{url}sharing/", {"owner": heir.pk}, follow=True)
    assert "you are one of its editors" in page.text
    assert client.post(f"{url}delete/", {"post": "yes"}).status_code == 403
    bulk = {"action": "delete_selected", "_selected_action": study.pk, "post": "yes"}
    assert "Only its owner can delete" in client.post("/admin/annotate/study/", bulk).text
    assert Study.objects.get().owner == heir


def test_the_users_page_shows_roles_and_nobody_takes_their_own_rights(admin_client, admin_user):
    make_user("Viewers")
    listed = admin_client.get("/admin/auth/user/").text
    assert all(f'field-role">{role}<' in listed for role in ("Viewer", "Superuser"))
    own = f"/admin/auth/user/{admin_user.pk}/"
    assert admin_user.password not in admin_client.get(f"{own}change/").text
    admin_client.post(f"{own}change/", {"username": "chief"})
    admin_client.post(f"{own}delete/", {"post": "yes"})
    assert User.objects.get(username="chief").is_superuser


def test_a_data_set_that_is_only_read_is_not_said_to_be_missing(study):
    study.dataset.viewers.add(user := make_user())
    with pytest.raises(FlipwiseError, match="You may read the data set “secret-data”, but not"):
        by_name(Dataset, "secret-data", user)
