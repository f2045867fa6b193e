"""What can go wrong in estimating."""

from sensitivity.errors import FlipwiseError


class ModelError(FlipwiseError):
    """A sampler or task model that cannot serve: no text can be estimated with it."""


class TextError(FlipwiseError):
    """One text cannot be estimated. The others can."""
