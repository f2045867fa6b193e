"""Feeding a run's sentences to the workers, and recovering those that got stuck."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from sensitivity.models import Estimate, Run
from sensitivity.queueing import hint

ESTIMATE_JOB = "sensitivity.estimate_sentences"
BATCH = 4
IN_FLIGHT = 64
"""Sentences of one run in the queue at once. A bound lets runs and other jobs take turns."""
HEARTBEAT = timedelta(seconds=10)
SILENCE = timedelta(seconds=60)
"""After this long without a sign, a message counts as lost and a worker as dead."""
MAX_ATTEMPTS = 3

State = Estimate.State
UNDER_WAY = (State.QUEUED, State.RUNNING)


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
        room = IN_FLIGHT - run.estimates.filter(state__in=UNDER_WAY).count()
        for batch in next_batches(run, max(room, 0)):
            # Still waiting: a doubled message may have claimed some since they were read.
            run.estimates.filter(pk__in=batch, state=State.WAITING).update(
                state=State.QUEUED, touched_at=timezone.now()
            )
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
        silent = run.estimates.filter(state__in=UNDER_WAY, touched_at__lt=timezone.now() - SILENCE)
        silent.filter(state=State.RUNNING, attempts__gte=MAX_ATTEMPTS).update(
            state=State.FAILED,
            claim=None,
            error=f"The worker died {MAX_ATTEMPTS} times on this sentence, so it was set aside.",
        )
        silent.update(state=State.WAITING, claim=None)
        advance(run)
