"""Cells, whether typed or all strings, as numbers, levels and flags.

The frames and series here are indexed by row number, which messages quote.
"""

import difflib
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.stats.errors import AnalysisError

_MISSING = {"", "NA", "NaN", "nan"}
_TRUTH = {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
# Wider than _NUMBER, so that a column of decimal commas is refused and not taken for a factor.
_NUMBER_LIKE = re.compile(r"[-+−]?[\d.,][\d., ]*([eE][-+]?\d+)?%?|true|false", re.IGNORECASE)
MEASURES = {"sensitivity", "confirmed", "length", "flips", "model_flips", "confirmed_flips"}
"""Always numbers, and never negative ones."""
_ALWAYS_FACTORS = {"task", "item", "annotator", "study", "run"}


def require(frame: pd.DataFrame, names: Iterable[str]) -> None:
    """Raise unless each name is the name of exactly one column."""
    present = [str(name) for name in frame.columns]
    for name in names:
        if present.count(name) > 1:
            raise AnalysisError(f"There are {present.count(name)} columns named {name!r}.")
        if name not in present:
            close = difflib.get_close_matches(name, present, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise AnalysisError(
                f"There is no column {name!r}.{hint} The columns are: {', '.join(present)}."
            )


def as_text(column: pd.Series) -> pd.Series:
    """Each cell as a stripped string, or None where it is missing."""
    codes, values = pd.factorize(column)
    texts = [None if (text := str(value).strip()) in _MISSING else text for value in values]
    # factorize codes a null as -1, which picks the last entry.
    cells = np.array([*texts, None], dtype=object)[codes]
    return pd.Series(cells, index=column.index, name=column.name, dtype=object)


def holds_numbers(texts: pd.Series) -> bool:
    """Whether a predictor is meant as numbers, even if some of its cells are mistyped."""
    if texts.name in MEASURES | _ALWAYS_FACTORS:
        return texts.name in MEASURES
    codes, values = pd.factorize(texts)
    numeric = np.array([bool(_NUMBER_LIKE.fullmatch(value)) for value in values])
    return bool(numeric[codes].mean() >= 0.5)


def as_levels(texts: pd.Series) -> tuple[pd.Series, list[str]]:
    """The cells and their levels: numbers in ascending order, as in R, and others as they come."""
    levels = list(texts.unique())
    if texts.name in _ALWAYS_FACTORS or not all(map(is_number, levels)):
        return texts, levels
    spelt = {level: f"{float(level):.15g}" for level in levels}
    return texts.map(spelt), sorted(set(spelt.values()), key=float)


def numbers(texts: pd.Series, expected: str = "a number") -> np.ndarray:
    """Finite numbers from texts of which none is missing. True is 1 and false is 0."""
    codes, values = pd.factorize(texts)
    parsed = [float(v) if _NUMBER.fullmatch(v) else _TRUTH.get(v.lower(), np.nan) for v in values]
    result: np.ndarray = np.array(parsed, dtype=float)[codes]
    check(texts, np.isfinite(result), expected)
    return result


def optional_numbers(frame: pd.DataFrame, name: str) -> pd.Series:
    """A column as numbers, with NaN for an empty cell or an absent column."""
    result = pd.Series(np.nan, index=frame.index, name=name)
    if name in frame.columns:
        require(frame, [name])
        texts = as_text(frame[name])
        result[texts.notna()] = numbers(texts.dropna())
    return result


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def flags(frame: pd.DataFrame, name: str) -> np.ndarray:
    """Which rows carry a flag. An absent column or an empty cell flags nothing."""
    if name not in frame.columns:
        return np.zeros(len(frame), dtype=bool)
    require(frame, [name])
    texts = as_text(frame[name])
    texts = texts.where(texts.notna(), "0")
    expected = "0, 1, true or false"
    values = numbers(texts, expected)
    check(texts, np.isin(values, (0, 1)), expected)
    return values.astype(bool)


def check(texts: pd.Series, valid: np.ndarray, expected: str) -> None:
    """Name the first cell that is not valid."""
    if not valid.all():
        first = int(np.argmin(valid))
        raise AnalysisError(
            f"Column {texts.name!r}, row {texts.index[first]} of the data: "
            f"expected {expected}, found {texts.iloc[first]!r}."
        )
