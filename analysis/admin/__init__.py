"""Importing these modules registers their pages."""

from analysis.admin import reports, users

__all__ = ["reports", "users"]
