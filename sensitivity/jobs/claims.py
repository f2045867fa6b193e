"""How a worker takes jobs, shows that it is alive, and loses them if it is not."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from django.db import DatabaseError, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from sensitivity.models.jobs import Job

logger = logging.getLogger(__name__)
JobT = TypeVar("JobT", bound=Job)
State = Job.State

HEARTBEAT = timedelta(seconds=10)
SILENCE = timedelta(seconds=60)
"""After this long without a sign, a message counts as lost and a worker as dead."""
MAX_ATTEMPTS = 3
UNDER_WAY = (State.QUEUED, State.RUNNING)


def mark_queued(jobs: QuerySet[JobT]) -> int:
    # Still waiting: a doubled message may have claimed some since they were read.
    return jobs.filter(state=State.WAITING).update(state=State.QUEUED, touched_at=timezone.now())


def take(jobs: QuerySet[JobT]) -> QuerySet[JobT]:
    """Claim those that nobody else has. A job leaves the result when its claim lapses."""
    claim = uuid.uuid4()
    jobs.filter(state__in=(State.WAITING, State.QUEUED)).update(
        state=State.RUNNING, claim=claim, touched_at=timezone.now(), attempts=F("attempts") + 1
    )
    return jobs.filter(claim=claim)


@contextmanager
def heartbeat(claimed: QuerySet[JobT]) -> Iterator[None]:
    """Show the sweep that slow work is still going on."""
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT.total_seconds()):
            try:
                claimed.update(touched_at=timezone.now())
            except DatabaseError as error:
                logger.warning("A heartbeat was missed: %s", error)
            finally:
                connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def fail(jobs: QuerySet[JobT], error: str) -> None:
    jobs.update(state=State.FAILED, claim=None, error=error)


def retry_failed(jobs: QuerySet[JobT]) -> None:
    jobs.filter(state=State.FAILED).update(state=State.WAITING, attempts=0, error="")


def silent(jobs: QuerySet[JobT]) -> QuerySet[JobT]:
    return jobs.filter(state__in=UNDER_WAY, touched_at__lt=timezone.now() - SILENCE)


def recover(jobs: QuerySet[JobT]) -> None:
    """Put silent jobs back, unless they keep killing their workers."""
    fatal = silent(jobs).filter(state=State.RUNNING, attempts__gte=MAX_ATTEMPTS)
    fail(fatal, f"The worker died {MAX_ATTEMPTS} times on this, so it was set aside.")
    silent(jobs).update(state=State.WAITING, claim=None)
