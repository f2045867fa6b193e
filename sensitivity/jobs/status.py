"""A job's state in words. Every page that shows a job shows these."""

import math

from django.utils import timezone

from sensitivity.jobs.claims import STOPPED
from sensitivity.jobs.workers import are_starting, live_workers
from sensitivity.models.jobs import Job, Lane

NO_WORKER = (
    "No worker is alive. Run “flipwise serve” or “flipwise worker”, or wait if it is starting."
)


def describe(job: Job) -> str:
    if job.state == Job.State.DONE:
        return "Done."
    if job.state == Job.State.RUNNING:
        return "Running."
    if job.state == Job.State.FAILED and job.error == STOPPED:
        return "Stopped."
    if job.state == Job.State.FAILED:
        return f"Failed. {job.error} {_next_try(job)}".strip()
    if next_try := _next_try(job):
        return f"Paused. {job.error} {next_try}"
    return missing_worker(job.lane) or "Waiting for a worker."


def missing_worker(lane: Lane) -> str:
    """A warning if the lane has no worker, or else nothing."""
    if live_workers(lane) or are_starting():
        return ""
    if any(map(live_workers, Lane)):
        return f"No worker takes {lane} jobs. Start `flipwise worker`."
    return NO_WORKER


def _next_try(job: Job) -> str:
    seconds = (job.due_at - timezone.now()).total_seconds() if job.due_at else 0
    if seconds <= 0:
        return ""
    wait = "a minute" if seconds <= 60 else f"{math.ceil(seconds / 60)} minutes"
    return f"It will be tried again within {wait}."
