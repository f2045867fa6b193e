"""Importing these modules registers their pages."""

from sensitivity.admin import runs, tasks, texts, trainings

__all__ = ["runs", "tasks", "texts", "trainings"]
