"""What can go wrong in estimating."""

from collections.abc import Iterable, Sequence

from sensitivity.engine.results import Estimate
from sensitivity.errors import FlipwiseError


class ModelError(FlipwiseError):
    """A sampler or task model that cannot serve: no text can be estimated with it."""


class TextError(FlipwiseError):
    """One text cannot be estimated. The others can."""

    outcomes: Sequence["Estimate | TextError"] = ()
    """When raised for a list of texts: the estimate or the error of each."""


def require_unicode(strings: Iterable[str]) -> None:
    """A tokenizer would fail on anything else, with a message that names no cause."""
    try:
        "".join(strings).encode()
    except UnicodeEncodeError as error:
        raise TextError("The text is not valid Unicode: it has a lone surrogate.") from error
