"""Rewrites that were collected elsewhere."""
