"""What the statistics raise in place of a number that would mislead."""

from sensitivity.errors import FlipwiseError


class AnalysisError(FlipwiseError):
    """The data or the formula cannot give an answer. The message says why."""
