"""Telling the workers that there is something to do.

The database is the truth about jobs. A message only hints at rows that wait there, and the sweep
sends it again if nothing happens. So a lost or doubled message costs time and nothing else.
"""

import logging
from typing import Any

from celery import current_app
from django.db import transaction

logger = logging.getLogger(__name__)


def hint(job: str, *arguments: Any) -> None:
    """Send the message once the current transaction has committed. This never raises."""

    def send() -> None:
        try:
            current_app.send_task(job, arguments, ignore_result=True)
        except Exception as error:  # noqa: BLE001 - each transport has errors of its own
            logger.warning("The broker did not take %s (%s). The sweep will retry.", job, error)

    transaction.on_commit(send)
