"""Telling the workers that there is something to do.

The database is the truth about jobs. A message only hints at rows that wait there, and the sweep
sends it again if nothing happens. So a lost or doubled message costs time and nothing else.
"""

import logging
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from sensitivity.jobs import claims
from sensitivity.jobs.claims import JobT
from sensitivity.models.jobs import Job, Lane

logger = logging.getLogger(__name__)


def hint(job: str, *arguments: Any, lane: Lane = Lane.LONG) -> None:
    """Send the Celery task named `job` once the transaction has committed. This never raises."""

    def send() -> None:
        try:
            current_app.send_task(
                job, arguments, queue=settings.JOB_QUEUES[lane], ignore_result=True
            )
        except Exception as error:  # noqa: BLE001 - each transport has errors of its own
            logger.warning("The broker did not take %s (%s). The sweep will retry.", job, error)

    transaction.on_commit(send)


def queue_waiting(jobs: QuerySet[JobT]) -> None:
    """Send a message for each job that is due and has none on its way."""
    for job in claims.due(jobs).filter(state=Job.State.WAITING):
        if claims.mark_queued(jobs.filter(pk=job.pk)):
            hint(job.CELERY_TASK, job.pk, lane=job.lane)


@transaction.atomic
def retry(jobs: QuerySet[JobT]) -> None:
    claims.retry_failed(jobs)
    queue_waiting(jobs)


def sweep(jobs: QuerySet[JobT]) -> None:
    """Make up for lost messages and dead workers, and end the pauses that are over."""
    claims.recover(jobs)
    queue_waiting(jobs)
