"""95% intervals of a mean and of a share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from sensitivity.engine.means import mean_with_interval, wilson_interval

Z = float(special.ndtri(0.975))


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def mean_interval(values: ArrayLike, *, signed: bool = False) -> Interval:
    """`mean_with_interval` as a row of numbers, in which the limits of a single value are NaN."""
    mean = mean_with_interval(values, signed=signed)
    if mean.low is None or mean.high is None:
        return Interval(mean.value, np.nan, np.nan)
    return Interval(mean.value, mean.low, mean.high)


def share_interval(successes: ArrayLike) -> Interval:
    """Wilson's, from one 0 or 1 for each trial. Without trials, or with a missing one, all NaN."""
    sample = np.asarray(successes, dtype=float)
    if not len(sample) or np.isnan(sample).any():
        return Interval(np.nan, np.nan, np.nan)
    return Interval(float(sample.mean()), *wilson_interval(round(sample.sum()), len(sample)))
