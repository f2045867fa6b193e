"""The sweep, which requeues stuck jobs and does each study's chores."""

import logging

from django.db import DatabaseError

from analysis import reports
from annotate import chores
from annotate.site import workers

logger = logging.getLogger(__name__)


def sweep() -> None:
    workers.sweep()
    try:
        chores.sweep()
        reports.sweep()
    except DatabaseError as error:
        logger.warning("The sweep could not use the database: %s", error)
