"""Estimation runs: their life cycle, the worker's part, scheduling, the forecast and checks."""

from sensitivity.runs.lifecycle import (
    plan_run,
    resume_run,
    start_run,
    stop_run,
    trained_on,
    unfinished_twin,
)

__all__ = ["plan_run", "resume_run", "start_run", "stop_run", "trained_on", "unfinished_twin"]
