"""Importing these modules registers their pages."""

from annotate.admin import answers, studies

__all__ = ["answers", "studies"]
