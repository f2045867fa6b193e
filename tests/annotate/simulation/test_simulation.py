import pytest

from annotate import study_jobs
from annotate.models import Assignment
from annotate.participation import funnel
from sensitivity.jobs import claims, dispatch
from tests.factories import make_participant, make_study, reviews


def test_simulated_people_fill_a_pool_of_their_own(transactional_db, flipwise):
    study = make_study(reviews(6), per_item=2, per_participant=3)
    said = flipwise("simulate", study, "--participants", 6, "--concurrency", 3).err
    assert "4 simulated participants finished" in said
    assert "2 simulated participants were turned away" in said
    finished = Assignment.objects.exclude(finished_at=None)
    assert [finished.filter(item=item).count() for item in study.items.filter(role="main")] == [
        2
    ] * 6
    assert make_participant(study).assignments.count() == 3


def test_the_admin_starts_a_rehearsal_that_outlives_a_lost_message(
    transactional_db, admin_client, monkeypatch
):
    study, sent = make_study(reviews(6), per_item=9, per_participant=2, state="draft"), []
    monkeypatch.setattr(study_jobs, "REHEARSAL_SIZE", 3)
    monkeypatch.setattr(dispatch, "hint", lambda _job, pk, lane: sent.append(pk))
    url = f"/admin/annotate/study/{study.pk}/act/"
    assert (
        "Simulated participants" in admin_client.post(url, {"action": "rehearse"}, follow=True).text
    )
    study.chores.update(touched_at=study.created_at - claims.SILENCE)
    study_jobs.sweep()
    chore = study.chores.get()
    assert sent == [chore.pk, chore.pk]
    for _ in sent:
        study_jobs.do(chore)
    assert funnel.funnel(study, "simulated")["Finished"] == 3
    assert not study.chores.exists()


@pytest.mark.parametrize("kind", ["flip", "label"])
def test_a_rehearsal_walks_the_whole_path_with_dropouts_and_careless_people(
    transactional_db, flipwise, kind
):
    design = {"per_item": 4, "attention_checks": 3, "screen_out_after": 1, "state": "draft"}
    study = make_study(reviews(3), kind=kind, consent="May we?", tutorial=True, **design)
    study.questions.create(name="fun", prompt="Was it fun?", choices="yes\nno", required=True)
    options = ("--participants", 16, "--dropouts", 0.25, "--careless", 0.3)
    said = flipwise("simulate", study, *options).err
    for outcome in ("finished", "dropped out", "screened out", "turned away"):
        assert outcome in said
    assert funnel.fill(study, "simulated") == funnel.Fill(12, 12)
    assert funnel.fill(study, "real") == funnel.Fill(0, 12)
    assert ",fun," in flipwise("export", "questionnaire", "--study", study).out
