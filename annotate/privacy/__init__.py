"""Erasing people and deleting studies."""
