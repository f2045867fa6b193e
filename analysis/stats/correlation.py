"""Pearson's correlation, with its test and interval."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

LEAST_PAIRS = 4  # Fisher's interval divides by the root of n - 3


@dataclass(frozen=True)
class Correlation:
    r: float
    #: The 95% interval, by Fisher's z.
    low: float
    high: float
    p: float
    n: int


def correlate(first: ArrayLike, second: ArrayLike) -> Correlation | None:
    """Over the complete pairs. None where they are too few, or one side is constant."""
    from scipy.stats import pearsonr  # slow to import, and every process loads this module

    pairs = np.column_stack([np.asarray(first, dtype=float), np.asarray(second, dtype=float)])
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    n = len(pairs)
    if n < LEAST_PAIRS or (np.ptp(pairs, axis=0) <= 1e-12 * abs(pairs).max(axis=0)).any():
        return None
    result = pearsonr(pairs[:, 0], pairs[:, 1])
    low, high = result.confidence_interval()
    return Correlation(float(result.statistic), float(low), float(high), float(result.pvalue), n)
