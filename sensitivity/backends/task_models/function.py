"""A researcher's own Python function as the task model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sensitivity.engine.errors import ModelError
from sensitivity.engine.sampling import Strings
from sensitivity.engine.shapes import Scale, two_sided
from sensitivity.engine.variance import Scores

TaskFunction = Callable[[list[Any]], ArrayLike]
"""From texts (strings, or 2-tuples of strings for pairs) to a row of probabilities for each."""

_ROUNDING = 0.01
"""How far probabilities computed in half precision may be off."""


def _call(function: TaskFunction, texts: Sequence[Strings]) -> Scores:
    answer = function([text[0] if len(text) == 1 else text for text in texts])
    try:
        return np.asarray(answer, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ModelError(f"The task function must return rows of numbers: {error}") from error


def function_scores(function: TaskFunction, scale: Scale, texts: Sequence[Strings]) -> Scores:
    """f from a function that gives each text a score on the scale."""
    scores = _call(function, texts)
    if scores.shape not in ((len(texts),), (len(texts), 1)) or not np.isfinite(scores).all():
        raise ModelError("The task function must return one finite score for each text.")
    return two_sided(scale.share(scores.ravel()))


class FunctionTask:
    """f from a function's class probabilities, which come in the order of the task's labels."""

    def __init__(self, function: TaskFunction, classes: int | None) -> None:
        self._function, self._classes = function, classes

    def __call__(self, texts: Sequence[Strings]) -> Scores:
        rows = _call(self._function, texts)
        if self._classes is None and rows.ndim == 2 and rows.shape[1] >= 2:
            self._classes = rows.shape[1]
        if rows.shape != (len(texts), self._classes):
            raise ModelError(
                f"The task function must return {self._classes or 'two or more'} class "
                f"probabilities for each text. For {len(texts)} it returned the shape {rows.shape}."
            )
        valid = (rows >= -_ROUNDING).all(axis=1) & (abs(rows.sum(axis=1) - 1) <= _ROUNDING)
        if not valid.all():
            raise ModelError(
                f"The task function returned {rows[~valid][0].tolist()}. "
                "Class probabilities lie between 0 and 1 and sum to 1."
            )
        return np.clip(2 * rows - 1, -1, 1)
