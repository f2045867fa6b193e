"""Estimation runs: their life cycle, the worker's part, scheduling, the forecast and checks."""

from sensitivity.runs.lifecycle import (
    forget_refused,
    notices,
    plan_run,
    resume_run,
    sentence_ids,
    start_run,
    stop_run,
    trained_on,
    unfinished_twin,
)

__all__ = [
    "forget_refused",
    "notices",
    "plan_run",
    "resume_run",
    "sentence_ids",
    "start_run",
    "stop_run",
    "trained_on",
    "unfinished_twin",
]
