"""Estimation runs: their life cycle, the worker's part, scheduling, the forecast and checks."""

from sensitivity.runs.lifecycle import (
    describe_extension,
    extend_run,
    forget_refused,
    notices,
    plan_run,
    resume_run,
    select,
    start_run,
    stop_run,
    trained_on,
    unfinished_twin,
    work_ahead,
)

__all__ = [
    "describe_extension",
    "extend_run",
    "forget_refused",
    "notices",
    "plan_run",
    "resume_run",
    "select",
    "start_run",
    "stop_run",
    "trained_on",
    "unfinished_twin",
    "work_ahead",
]
