"""Trials: whether a task model, a prompt and a sampler are fit to measure with, before a run."""
