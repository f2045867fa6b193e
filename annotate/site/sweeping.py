"""The sweep, which requeues stuck jobs and does each study's chores."""

import logging

from django.db import InterfaceError, OperationalError, close_old_connections

from analysis.results import saved_reports
from annotate import study_jobs
from sensitivity.runs import scheduling
from sensitivity.training import lifecycle

logger = logging.getLogger(__name__)


def sweep() -> None:
    """Never raises, or `serve` would stop with it. What fails is tried again in the next round."""
    for step in (scheduling.sweep, lifecycle.sweep, study_jobs.sweep, saved_reports.sweep):
        try:
            close_old_connections()
            step()
        except (OperationalError, InterfaceError) as error:
            logger.warning("The sweep could not use the database: %s", error)
            return
        except Exception:
            logger.exception("A step of the sweep failed")
