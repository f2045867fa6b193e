"""Every change of a job's state. Each is one conditional UPDATE, so it wins or loses any race."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.db import DatabaseError, connection
from django.db.models import F, Max, QuerySet, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from sensitivity.models.jobs import Job

logger = logging.getLogger(__name__)
JobT = TypeVar("JobT", bound=Job)
State = Job.State

HEARTBEAT = timedelta(seconds=10)
SILENCE = timedelta(seconds=60)
"""After this long without a sign, a message counts as lost and a worker as dead."""
MAX_ATTEMPTS = 3
FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=10), timedelta(minutes=10)
MAX_SETBACKS = 80
"""The pause doubles after each passing failure. This many last about twelve hours."""
UNDER_WAY = (State.QUEUED, State.RUNNING)
STOPPED = "It was stopped."
"""The error of a job that a person has stopped."""
ENDED = (State.DONE, State.FAILED)

_AFRESH = {"state": State.WAITING, "attempts": 0, "setbacks": 0, "due_at": None, "error": ""}
# `attempts` counts how often a worker died during the job. Taking a job adds one in advance, so
# handing it back alive takes that one off again.
_HANDED_BACK = {
    "state": State.WAITING,
    "claim": None,
    "attempts": Greatest(F("attempts") - 1, Value(0)),
}


def due(jobs: QuerySet[JobT]) -> QuerySet[JobT]:
    return jobs.exclude(due_at__gt=timezone.now())


def mark_queued(jobs: QuerySet[JobT]) -> int:
    # The state is checked again, since a doubled message may have claimed some meanwhile.
    return jobs.filter(state=State.WAITING).update(state=State.QUEUED, touched_at=timezone.now())


def take(jobs: QuerySet[JobT]) -> QuerySet[JobT]:
    """Claim those that nobody else has.

    The queryset that is returned filters by the claim, so it no longer finds a job that was lost.
    """
    claim = uuid.uuid4()
    due(jobs).filter(state__in=(State.WAITING, State.QUEUED)).update(
        state=State.RUNNING, claim=claim, touched_at=timezone.now(), attempts=F("attempts") + 1
    )
    return jobs.filter(claim=claim)


def touch(claimed: QuerySet[JobT], **fields: Any) -> bool:
    """Record a sign of life. Returns whether the claim still holds."""
    return bool(claimed.update(touched_at=timezone.now(), **fields))


@contextmanager
def heartbeat(claimed: QuerySet[JobT]) -> Iterator[None]:
    """Show the sweep that slow work is still going on."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT.total_seconds()):
            try:
                touch(claimed)
            except DatabaseError as error:
                logger.warning("A heartbeat was missed: %s", error)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def finish(claimed: QuerySet[JobT], **results: Any) -> bool:
    """Store the results, unless the claim has lapsed and the job is someone else's now."""
    done = {"state": State.DONE, "claim": None, "setbacks": 0, "due_at": None, "error": ""}
    return bool(claimed.update(**done | results))


def fail(jobs: QuerySet[JobT], error: str, due_at: datetime | None = None) -> None:
    """A recurring job gives `due_at`, the time at which `repeat` begins it again."""
    jobs.update(state=State.FAILED, claim=None, error=error, due_at=due_at)


def postpone(claimed: QuerySet[JobT], reason: str, at_least: timedelta = timedelta()) -> bool:
    """Have them tried again later. Refuses once the failure has gone on too long to be passing."""
    setbacks = claimed.aggregate(most=Max("setbacks", default=0))["most"]
    if setbacks >= MAX_SETBACKS:
        return False
    pause = max(min(FIRST_PAUSE * 2 ** min(setbacks, 10), LONGEST_PAUSE), at_least)
    claimed.update(
        **_HANDED_BACK, setbacks=F("setbacks") + 1, due_at=timezone.now() + pause, error=reason
    )
    return True


def release(jobs: QuerySet[JobT]) -> None:
    """Put work back that was interrupted through no fault of its own."""
    jobs.filter(state=State.RUNNING).update(**_HANDED_BACK)
    jobs.filter(state=State.QUEUED).update(state=State.WAITING)


def stop(jobs: QuerySet[JobT]) -> None:
    """Each worker notices at its next step, and stores nothing."""
    fail(jobs.exclude(state__in=ENDED), STOPPED)


def retry_failed(jobs: QuerySet[JobT]) -> None:
    """Make those due now that have failed, or are waiting out a passing failure."""
    jobs.filter(state=State.FAILED).update(**_AFRESH)
    jobs.filter(state=State.WAITING, setbacks__gt=0).update(setbacks=0, due_at=None, error="")


def repeat(jobs: QuerySet[JobT]) -> None:
    """Begin the next round of recurring jobs that are due. A failed one needs a `due_at`."""
    due(jobs).filter(state__in=ENDED).exclude(state=State.FAILED, due_at=None).update(**_AFRESH)


def silent(jobs: QuerySet[JobT]) -> QuerySet[JobT]:
    return jobs.filter(state__in=UNDER_WAY, touched_at__lt=timezone.now() - SILENCE)


def fail_abandoned(jobs: QuerySet[JobT]) -> None:
    """For jobs that a command does itself, which no worker takes over."""
    fail(silent(jobs), "The command that was running it has ended.")


def recover(jobs: QuerySet[JobT]) -> None:
    """Put silent jobs back, unless they keep killing their workers."""
    fatal = silent(jobs).filter(state=State.RUNNING, attempts__gte=MAX_ATTEMPTS)
    fail(fatal, f"The worker died {MAX_ATTEMPTS} times on this, so it was set aside.")
    silent(jobs).update(state=State.WAITING, claim=None)
