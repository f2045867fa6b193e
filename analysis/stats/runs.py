"""Two runs' estimates of the same sentences, side by side."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from analysis.stats.correlation import Correlation, correlate
from analysis.stats.intervals import Interval, mean_interval


@dataclass(frozen=True)
class RunComparison:
    #: The measure in columns `first` and `second`, for each sentence that both runs have.
    pairs: pd.DataFrame
    #: The mean of second less first.
    difference: Interval
    correlation: Correlation | None
    rank_correlation: Correlation | None
    #: The mean Jaccard index of the words that the two packings cover.
    overlap: float | None


def compare_runs(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> RunComparison | None:
    """Each frame has `item`, `blocks` and the measure. None without two sentences in common."""
    one, other = (run.dropna(subset=[measure]) for run in (first, second))
    both = one.merge(other, on="item", suffixes=("_1", "_2"))
    if len(both) < 2:
        return None
    pairs = pd.DataFrame({"first": both[f"{measure}_1"], "second": both[f"{measure}_2"]})
    covered = [
        (set(chain(*a)), set(chain(*b)))
        for a, b in zip(both["blocks_1"], both["blocks_2"], strict=True)
    ]
    overlaps = [len(a & b) / len(a | b) for a, b in covered if a | b]
    return RunComparison(
        pairs,
        difference=mean_interval(pairs["second"] - pairs["first"], signed=True),
        correlation=correlate(pairs["first"], pairs["second"]),
        rank_correlation=correlate(pairs["first"].rank(), pairs["second"].rank()),
        overlap=float(np.mean(overlaps)) if overlaps else None,
    )
