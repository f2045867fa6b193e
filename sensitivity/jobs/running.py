"""Doing a job: claim it, show signs of life, and record how it ended."""

import logging
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from sensitivity.errors import FlipwiseError, reason
from sensitivity.jobs import claims, failures
from sensitivity.jobs.claims import JobT

logger = logging.getLogger(__name__)


class ClaimLost(Exception):
    """The job was stopped, or given to another worker."""


def report_progress(claimed: QuerySet[JobT], **fields: Any) -> None:
    """Long work calls this between its steps, and so ends soon after losing its claim."""
    if not claims.touch(claimed, **fields):
        raise ClaimLost


def _fail(claimed: QuerySet[JobT], error: Exception) -> None:
    claims.fail(claimed, reason(error))


def attempt(
    jobs: QuerySet[JobT],
    work: Callable[[QuerySet[JobT]], None],
    *,
    on_workers: bool = True,
    give_up: Callable[[QuerySet[JobT], Exception], None] = _fail,
) -> None:
    """Hand `work` those of the jobs that nobody else has. It ends each with `claims.finish`.

    After a passing failure they wait and are tried again, unless a command is doing them, since
    no sweep looks after those. Any other failure goes to `give_up`.
    """
    claimed = claims.take(jobs)
    if not claimed.exists():
        return
    try:
        with claims.heartbeat(claimed):
            work(claimed)
    except ClaimLost:
        pass
    except Exception as error:
        if connection.errors_occurred and not connection.is_usable():
            connection.close()
        passing = failures.is_passing(error)
        if not (passing or isinstance(error, FlipwiseError)):
            logger.exception("A job failed: %s", jobs.model._meta.verbose_name)
        if not (
            passing
            and on_workers
            and claims.postpone(claimed, reason(error), failures.least_pause(error))
        ):
            give_up(claimed, error)
