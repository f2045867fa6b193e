import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotate import study_jobs
from annotate.errors import Refusal
from annotate.kinds.flip import rewriting
from annotate.models import Assignment, Pool, Review
from annotate.participation import assignment, progress
from annotate.quality import review
from sensitivity.engine.text import Edit
from tests.factories import fall_silent, make_participant, make_study, reviews, work

pytestmark = pytest.mark.django_db


def answers_per_item(study):
    found = Counter(assignment.answers(study).values_list("item", flat=True))
    return [found[item.pk] for item in study.items.filter(role="main")]


def race(action, times):
    def attempt(number):
        try:
            return action(number)
        except Refusal as refusal:
            return refusal.code
        finally:
            connection.close()

    with ThreadPoolExecutor(times) as threads:
        return list(threads.map(attempt, range(times)))


@pytest.mark.parametrize(
    ("items", "per_item", "size"), [(6, 2, 3), (7, 3, 7), (10, 3, 6), (5, 2, 3)]
)
def test_everyone_gets_a_full_set_and_only_the_last_one_has_surplus(items, per_item, size):
    study = make_study(reviews(items), per_item=per_item, per_participant=size)
    people = -(-items * per_item // size)
    for _ in range(people):
        assert work(make_participant(study)).assignments.count() == size
    with pytest.raises(Refusal, match="all the participants"):
        make_participant(study)
    assert min(answers_per_item(study)) == per_item
    assert len(assignment.surplus_ids(study)) == people * size - items * per_item


def test_the_order_follows_the_seed():
    first = make_study(reviews(8))

    def order(study):
        return list(make_participant(study).assignments.values_list("item__sentence", flat=True))

    same, other = (make_study(dataset=first.dataset, seed=seed) for seed in (0, 1))
    assert order(first) == order(same) != order(other)


def test_exactly_one_claim_wins_the_last_place(postgres):
    study = make_study(per_item=1)
    assert race(lambda _: make_participant(study), 8).count("full") == 7


def test_fifty_racing_people_with_dropouts_fill_every_quota(postgres):
    study = make_study(reviews(40), per_item=5, per_participant=4)

    def take_part(number):
        return work(make_participant(study), items=number % 3 if number % 5 == 0 else None)

    people = race(take_part, 50)
    held = Counter(Assignment.objects.values_list("item", flat=True))
    assert set(held.values()) == {5}
    fall_silent(*people)
    missing = 200 - sum(answers_per_item(study))
    assert missing > 0
    latecomers = [one for one in race(lambda _: work(make_participant(study)), 20) if one != "full"]
    assert min(answers_per_item(study)) == 5
    assert len(assignment.surplus_ids(study)) == 4 * len(latecomers) - missing < 8


def test_a_dropouts_items_are_reissued_and_a_late_return_loses_nothing():
    study = make_study(reviews(3), per_item=1)
    late = work(make_participant(study), items=1)
    halfway = progress.current(late)
    rewriting.save_rewrite(late, halfway.pk, uuid.uuid4(), [Edit(3, 4, "kept")])
    with pytest.raises(Refusal):
        make_participant(study)

    fall_silent(late)
    study_jobs.sweep()
    assert sorted(study.tallies.values_list("held", flat=True)) == [0, 0, 1]
    work(make_participant(study))
    work(late)
    assert late.stage == "finished"
    assert halfway.rewrites.count() == 2
    assert answers_per_item(study) == [2, 2, 2]
    assert len(assignment.surplus_ids(study)) == 3
    assert list(study.tallies.values_list("held", flat=True)) == [2, 2, 2]


def test_excluding_someone_frees_their_places_until_it_is_undone():
    study = make_study(per_item=1)
    person = work(make_participant(study))
    review.decide(person, Review.EXCLUDED, "too quick")
    assert study.tallies.get().held == 0
    review.decide(person, Review.PENDING)
    assert study.tallies.get().held == 1
    assert person.assignments.get().rewrites.count() == 1


def test_rehearsals_take_no_real_place_and_do_not_lock_the_study():
    study = make_study(per_item=1)
    for pool in (Pool.SIMULATED, Pool.PREVIEW, Pool.PREVIEW):
        work(make_participant(study, pool))
    assert not study.is_locked
    work(make_participant(study))
    assert study.is_locked
