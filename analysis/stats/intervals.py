"""95% intervals of a mean and of a share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

Z = float(special.ndtri(0.975))


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def mean_interval(values: ArrayLike) -> Interval:
    """By Student's t. The limits of a single value are NaN."""
    sample = np.asarray(values, dtype=float)
    mean, n = float(sample.mean()), len(sample)
    margin = special.stdtrit(n - 1, 0.975) * sample.std(ddof=1) / n**0.5 if n > 1 else np.nan
    return Interval(mean, mean - float(margin), mean + float(margin))


def share_interval(successes: ArrayLike) -> Interval:
    """Wilson's, from one 0 or 1 for each trial."""
    sample = np.asarray(successes, dtype=float)
    share, n = float(sample.mean()), len(sample)
    centre = (n * share + Z**2 / 2) / (n + Z**2)
    margin = Z * (n * share * (1 - share) + Z**2 / 4) ** 0.5 / (n + Z**2)
    low, high = max(centre - margin, 0), min(centre + margin, 1)
    return Interval(share, min(low, share), max(high, share))
