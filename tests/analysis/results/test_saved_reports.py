import pytest

from analysis.models import Report
from analysis.reporting.data import ReportData
from analysis.results import saved_reports
from annotate.models import Review
from annotate.quality import review
from sensitivity.models import Prediction
from tests.factories import (
    make_dataset,
    make_participant,
    make_run,
    make_study,
    make_user,
    reviews,
    work,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    run = make_run(make_dataset(reviews(8)), [0.2, 2.5, 0.9, 1.7, 0.4, 3.0, 1.1, 2.0])
    study = make_study(dataset=run.dataset, run=run, per_item=4)
    for person in range(4):
        participant = make_participant(study)
        for item in range(8):
            work(participant, items=1, rewrites=1 + (person + item) % 3)
    labels = list(run.dataset.task.labels.all())
    for number, sentence in enumerate(run.dataset.sentences.all()):
        Prediction.objects.create(sentence=sentence, model="mine", label=labels[number % 3 > 0])
    return study


def test_one_click_makes_a_report_that_keeps_its_data(study, admin_client):
    page = admin_client.post("/admin/analysis/report/add/", {"studies": study.pk}, follow=True)
    assert "No worker is alive" in page.text
    for _ in range(2):
        saved_reports.work_on(Report.objects.get().pk)
    review.decide(study.participants.first(), Review.EXCLUDED, "later")
    url = f"/admin/analysis/document/{Report.objects.get().pk}/"
    assert "Methods" in admin_client.get(url).text
    data = ReportData.from_bytes(admin_client.get(url + "?download=data").getvalue())
    assert (len(data.flips), data.flips["excluded"].sum()) == (32, 0)
    assert (len(data.estimates), data.predictions["correct"].sum()) == (8, 5)
    assert list(data.runs) == [str(study.run_id)]


def test_the_task_models_own_accuracy_comes_with_a_caution(study, flipwise, tmp_path):
    def is_cautious():
        flipwise("analyze", "--dataset", study.dataset, "--report", tmp_path / "report.html")
        return "not independent evidence" in (tmp_path / "report.html").read_text()

    assert not is_cautious()
    study.run.estimates.update(prediction=study.dataset.task.labels.first())
    assert is_cautious()


def test_a_report_is_for_those_who_see_all_its_sources(study):
    user, other = make_user("Viewers"), make_study()
    report = Report.objects.create()
    assert not Report.visible_to(user).exists()
    report.studies.add(study, other)
    study.viewers.add(user)
    assert not Report.visible_to(user).exists()
    other.viewers.add(user)
    assert list(Report.visible_to(user)) == [report]


def test_the_command_reports_on_data_sets_without_any_study(study, flipwise, tmp_path):
    said = flipwise("analyze", "--dataset", study.dataset, "--report", tmp_path / "r.html").err
    assert "no regression of flips" in said
    assert "mine" in (tmp_path / "r.html").read_text()


def test_a_power_plan_is_made_from_the_admins_defaults(admin_client):
    url = "/admin/analysis/powerplan/add/"
    form = admin_client.get(url).context["adminform"].form
    values = {field.name: field.value() for field in form if field.value() not in (None, [])}
    assert "at least 2" in admin_client.post(url, values | {"per_participant": 1}).text
    admin_client.post(url, values | {"annotators": "4, 6", "simulations": 3})
    saved_reports.work_on(Report.objects.get().pk)
    assert "Power against cost" in Report.objects.get().html
