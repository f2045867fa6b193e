"""Prompted models on this machine."""
