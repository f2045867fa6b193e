from annotate.models import Assignment
from tests.factories import make_participant, make_study, reviews


def test_simulated_people_fill_a_pool_of_their_own(transactional_db, flipwise):
    study = make_study(reviews(6), per_item=2, per_participant=3)
    said = flipwise("simulate", study, "--participants", 6, "--concurrency", 3).err
    assert "4 simulated participants finished" in said
    assert "2 simulated participants were turned away" in said
    finished = Assignment.objects.exclude(finished_at=None)
    assert [finished.filter(item=item).count() for item in study.items.all()] == [2] * 6
    assert make_participant(study).assignments.count() == 3
