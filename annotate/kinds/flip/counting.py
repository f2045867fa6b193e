"""How many flips an answer has."""

from collections.abc import Iterable

from django.db.models import QuerySet

from annotate.models import Assignment, Rewrite
from sensitivity.engine.packing import best_packing

MAX_SCATTERED = 100
"""Of one answer's rewrites, those that change several places. Packing them is NP-hard."""
_SWEEP_STEPS = 20_000
"""About as long as the other method takes to start."""


def most_disjoint(rewrites: Iterable[Iterable[int]]) -> int:
    """The largest number of rewrites that share no word. Each is given as its word numbers.

    The editor keeps a person's rewrites disjoint, but imported ones may overlap.
    """
    subsets = set(map(frozenset, rewrites))
    if sum(map(len, subsets)) == len(frozenset().union(*subsets)):
        return len(subsets)
    return len(best_packing(dict.fromkeys(subsets, 1.0), sweep_steps=_SWEEP_STEPS).subsets)


def count_flips(rewrites: Iterable[Rewrite]) -> int:
    return most_disjoint(one.words for one in rewrites if one.counts_as_flip)


def recount_flips(assignments: QuerySet[Assignment]) -> None:
    answered = list(
        assignments.filter(problem="", finished_at__isnull=False).prefetch_related("rewrites")
    )
    for assignment in answered:
        assignment.flips = count_flips(assignment.rewrites.all())
    Assignment.objects.bulk_update(answered, ["flips"], batch_size=500)
