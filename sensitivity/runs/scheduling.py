"""Feeding a run's sentences to the workers, and recovering those that got stuck."""

from django.db import transaction
from django.db.models import F, QuerySet, Value
from django.db.models.functions import Greatest

from sensitivity.jobs import claims
from sensitivity.jobs.claims import UNDER_WAY
from sensitivity.jobs.dispatch import hint
from sensitivity.jobs.workers import live_workers
from sensitivity.models import Estimate, Run

ESTIMATE_JOB = "sensitivity.estimate_sentences"
BATCH = 4

State = Estimate.State


@transaction.atomic
def advance(run: Run) -> None:
    """Top up the run's share of the queue, or mark it finished."""
    run = Run.objects.select_for_update(no_key=True).get(pk=run.pk)
    if run.state != Run.State.ACTIVE:
        return
    if not run.estimates.filter(state__in=(State.WAITING, *UNDER_WAY)).exists():
        run.state = Run.State.FINISHED
        run.save(update_fields=["state"])
    elif run.on_workers:
        # One spare batch keeps the workers busy. Other jobs would wait behind any more.
        room = BATCH * (live_workers() + 1) - run.estimates.filter(state__in=UNDER_WAY).count()
        for batch in next_batches(run, max(room, 0)):
            claims.mark_queued(run.estimates.filter(pk__in=batch))
            hint(ESTIMATE_JOB, run.pk, batch)


def next_batches(run: Run, sentences: int) -> list[list[int]]:
    """A sentence that was there when a worker died goes alone, so it takes no others with it."""
    waiting = run.estimates.filter(state=State.WAITING).values_list("pk", "attempts")[:sentences]
    fresh = [pk for pk, attempts in waiting if not attempts]
    suspects = [[pk] for pk, attempts in waiting if attempts]
    return [fresh[start : start + BATCH] for start in range(0, len(fresh), BATCH)] + suspects


def release(estimates: QuerySet[Estimate]) -> None:
    """Put work back that was interrupted through no fault of the sentences."""
    estimates.filter(state=State.RUNNING).update(
        state=State.WAITING, claim=None, attempts=Greatest(F("attempts") - 1, Value(0))
    )
    estimates.filter(state=State.QUEUED).update(state=State.WAITING)


def sweep() -> None:
    for run in Run.objects.filter(state=Run.State.ACTIVE, on_workers=True):
        claims.recover(run.estimates.all())
        advance(run)
