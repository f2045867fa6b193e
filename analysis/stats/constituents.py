"""How mixed the sentiment of a sentence's constituents is, and what that does to sensitivity."""

from collections.abc import Iterable, Sequence
from math import sqrt

import pandas as pd

from analysis.stats.regression import regress
from analysis.stats.results import Fit

_POLARITY = {"0": -1, "1": -1, "2": 0, "3": 1, "4": 1}  # the Stanford Sentiment Treebank's scale


def dispersion(positive: int, negative: int) -> float | None:
    """The SD of polarities as ±1: 0 where all agree, 1 where they split evenly."""
    return 2 * sqrt(positive * negative) / (positive + negative) if positive + negative else None


def tree_dispersion(constituents: Iterable[Sequence[object]]) -> float | None:
    """From an imported tree's (label, start, end) triples. None unless the labels are 0 to 4."""
    polarities = [_POLARITY.get(str(label)) for label, *_ in constituents]
    return None if None in polarities else dispersion(polarities.count(1), polarities.count(-1))


def fit_dispersion(sentences: pd.DataFrame, measure: str = "sensitivity") -> Fit:
    return regress(sentences, f"{measure} ~ dispersion + length", "gaussian")
