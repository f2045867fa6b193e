import uuid

from annotate.kinds.flip import rewriting
from annotate.models import Study
from sensitivity.engine.text import Edit
from sensitivity.models import Run
from tests.factories import make_dataset, make_participant, make_study, reviews


def submit(client, url, **changes):
    """Post a page's form with its initial values, as a browser would."""
    form = client.get(url).context["adminform"].form
    values = {field.name: field.value() for field in form}
    given = {
        name: value for name, value in values.items() if str(value) not in ("None", "False", "null")
    }
    return client.post(url, given | changes, follow=True)


def test_a_researcher_starts_a_run_and_creates_a_study(admin_client):
    dataset = make_dataset(reviews(4))
    page = submit(admin_client, "/admin/sensitivity/run/add/", dataset=dataset.pk, limit=3)
    assert "0 of 3 estimated" in page.text
    page = submit(
        admin_client,
        "/admin/annotate/study/add/",
        name="pilot",
        dataset=dataset.pk,
        run=Run.objects.get().pk,
    )
    assert Study.objects.get().get_absolute_url() in page.text
    assert Study.objects.get().items.filter(role="main").count() == 3


def test_rewrites_show_as_diffs_and_stay_text(admin_client):
    study = make_study()
    person = make_participant(study)
    edits = [Edit(1, 2, "<img src=x>")]
    rewriting.save_rewrite(person, person.assignments.get().pk, uuid.uuid4(), edits, finish=True)
    page = admin_client.get("/admin/annotate/rewrite/")
    assert "<del>warm</del> <ins>&lt;img src=x&gt;</ins>" in page.text
    assert "has an estimate yet" in admin_client.get(f"/admin/analysis/study/{study.pk}/").text
    download = admin_client.get(f"/admin/analysis/study/{study.pk}/rewrites.csv")
    assert b"a <img src=x> and funny film ." in download.getvalue()
