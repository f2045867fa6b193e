"""Trainings: their life cycle, their kinds, cross-validation, and what a model has seen."""
