"""Signs that a table which can be fitted is not what its author thinks it is."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.stats.columns import MEASURES, as_text, check, holds_numbers, numbers
from analysis.stats.formula import Formula

_CODES = (-99999, -9999, -999, -99, 999, 9999, 99999)
"""What some programs write for a missing value."""
_FAR = 10
_FEW_ROWS, _FEW_VALUES = 10, 6


def suspicions(frame: pd.DataFrame, texts: pd.DataFrame, model: Formula) -> Iterator[str]:
    """`texts` are the rows of `frame` that are fitted. Raises where a number cannot be one."""
    yield from _repeats(frame.loc[texts.index])
    for variable in (model.response, *model.predictors):
        if not variable.factor and holds_numbers(column := texts[variable.column]):
            values = numbers(column)
            _refuse_codes(column, values)
            if variable.column in MEASURES and (negative := int((values < 0).sum())):
                yield (
                    f"Warning: {variable.column} is negative in {negative} of the rows, which it "
                    "cannot be unless you have centred it."
                )
            if variable == model.response:
                yield from _rarely_varies(variable.column, values)
            elif variable.column not in MEASURES and not variable.log and _are_steps(values):
                yield (
                    f"{variable} is taken as a number, with one slope. If its values stand for "
                    f"conditions, write factor({variable})."
                )


def _repeats(frame: pd.DataFrame) -> Iterator[str]:
    names = [one for one in ("annotator", "item", "task", "study") if list(frame).count(one) == 1]
    if names[:2] == ["annotator", "item"]:
        keys = frame[names].apply(as_text).dropna(subset=names[:2])
        if len(again := keys.index[keys.duplicated()]):
            yield (
                f"Warning: {len(again)} of the rows repeat an earlier row's annotator and item, "
                f"first row {again[0]}. If they are copies, the p-values are too small."
            )


def _refuse_codes(column: pd.Series, values: np.ndarray) -> None:
    coded = np.isin(values, _CODES)
    if coded.any() and not coded.all():
        usual = abs(values) <= _FAR * max(abs(values[~coded]).max(), 1)
        check(column, ~coded | usual, "an empty cell for a missing value, and not a code")


def _rarely_varies(name: str, values: np.ndarray) -> Iterator[str]:
    distinct, counts = np.unique(values, return_counts=True)
    if (others := len(values) - counts.max()) < min(_FEW_ROWS, len(values) / 10):
        yield (
            f"Warning: {name} is {distinct[counts.argmax()]:g} in all but {others} of the "
            f"{len(values)} rows. The estimates rest on those alone, so do not trust them."
        )


def _are_steps(values: np.ndarray) -> bool:
    distinct = np.unique(values)
    return 2 < len(distinct) <= _FEW_VALUES and bool((np.diff(distinct) == 1).all())
