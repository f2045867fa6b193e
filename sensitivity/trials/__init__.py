"""Trying things out before a run: a set-up on a sample of sentences, or one typed text."""
