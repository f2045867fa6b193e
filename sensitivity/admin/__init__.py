"""Importing these modules registers their pages."""

from sensitivity.admin import estimates, runs, tasks, texts, trainings, trials

__all__ = ["estimates", "runs", "tasks", "texts", "trainings", "trials"]
