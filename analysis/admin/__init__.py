"""Importing these modules registers their pages."""

from analysis.admin import reports, sentences, users

__all__ = ["reports", "sentences", "users"]
