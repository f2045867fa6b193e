"""Pearson's correlation, with its test and interval."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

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
    pairs = np.column_stack([np.asarray(first, dtype=float), np.asarray(second, dtype=float)])
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    n = len(pairs)
    if n < LEAST_PAIRS or (np.ptp(pairs, axis=0) <= 1e-12 * abs(pairs).max(axis=0)).any():
        return None
    r = float(np.corrcoef(pairs.T)[0, 1])
    with np.errstate(divide="ignore"):
        z, t = np.arctanh(r), r * np.sqrt(np.divide(n - 2, 1 - r**2))
    margin = special.ndtri(0.975) / np.sqrt(n - 3)
    low, high = np.tanh([z - margin, z + margin]).tolist()
    return Correlation(r, low, high, float(2 * special.stdtr(n - 2, -abs(t))), n)
