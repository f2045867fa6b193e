"""Who gets which items."""

import random

from django.db.models import F, Window
from django.db.models.functions import RowNumber

from annotate.models import Assignment, Participant, Study, Tally

# A Lehmer generator, small enough to step inside an UPDATE.
_MULTIPLIER, _MODULUS = 48271, 2**31 - 1


def lock_places(study: Study) -> Study:
    """Take the lock that every change to a study's tallies needs, and return the study afresh."""
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def next_set(study: Study, pool: str) -> list[int]:
    """The ids of the items that the next person gets, or none when every quota is taken.

    Taking the emptiest items keeps all tallies within one of each other, so when the numbers
    divide, the last person's set is exactly the last free places. Call with the places locked.
    """
    tallies = Tally.objects.filter(study=study, pool=pool).order_by("held", "draw")
    emptiest = list(tallies[: study.per_participant]) or _open_pool(study, pool)
    if not emptiest or emptiest[0].held >= study.per_item:
        return []
    return [tally.item_id for tally in emptiest]


def assign(participant: Participant, item_ids: list[int]) -> None:
    order = random.Random(f"{participant.study.seed} {item_ids}").sample(item_ids, len(item_ids))
    Assignment.objects.bulk_create(
        Assignment(participant=participant, item_id=item_id) for item_id in order
    )
    # Fresh draws, or the same items would travel together from person to person.
    Tally.objects.filter(item__in=item_ids, pool=participant.pool).update(
        held=F("held") + 1, draw=F("draw") * _MULTIPLIER % _MODULUS
    )


def _open_pool(study: Study, pool: str) -> list[Tally]:
    rng = random.Random(study.seed)
    tallies = Tally.objects.bulk_create(
        (
            Tally(study=study, pool=pool, item_id=item_id, draw=rng.randrange(1, _MODULUS))
            for item_id in study.items.values_list("pk", flat=True)
        ),
        batch_size=2000,
    )
    return sorted(tallies, key=lambda tally: tally.draw)[: study.per_participant]


def surplus_ids(study: Study) -> set[int]:
    """The assignments that were finished after their item already had its quota of answers."""
    rank = Window(
        RowNumber(), partition_by=["item", "participant__pool"], order_by=["finished_at", "pk"]
    )
    answers = Assignment.objects.filter(
        participant__study=study, participant__excluded=False, finished_at__isnull=False
    )
    late = answers.annotate(rank=rank).filter(rank__gt=study.per_item)
    return set(late.values_list("pk", flat=True))
