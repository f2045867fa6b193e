"""What can go wrong in estimating."""

from collections.abc import Sequence

from sensitivity.engine.results import Estimate
from sensitivity.errors import FlipwiseError


class ModelError(FlipwiseError):
    """A sampler or task model that cannot serve: no text can be estimated with it."""


class TextError(FlipwiseError):
    """One text cannot be estimated. The others can."""

    outcomes: Sequence["Estimate | TextError"] = ()
    """When raised for a list of texts: the estimate or the error of each."""
