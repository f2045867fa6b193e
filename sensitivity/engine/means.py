"""Means and shares, with their 95% intervals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


@dataclass(frozen=True)
class Mean:
    value: float
    low: float | None
    high: float | None
    """The 95% interval. A single text gives none."""
    count: int

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return f"{self.value:.2f}"
        return f"{self.value:.2f} ({self.low:.2f} to {self.high:.2f})"


def mean_with_interval(values: ArrayLike, *, signed: bool = False) -> Mean:
    """Student's interval for the mean of one or more values.

    A mean of sensitivities or counts cannot be negative, so the interval stops at zero. It does
    not if some value is negative, or if `signed` says that one could be, as a difference can.

    The spread between estimates holds both the texts' differences and each estimate's own noise,
    so the intervals of the single texts must not be added to it.
    """
    sample = np.asarray(values, dtype=float)
    count, mean = len(sample), float(sample.mean())
    if count < 2:
        return Mean(mean, None, None, count)
    margin = float(stdtrit(count - 1, 0.975) * sample.std(ddof=1)) / math.sqrt(count)
    least = -math.inf if signed or (sample < 0).any() else 0.0
    return Mean(mean, max(mean - margin, least), mean + margin, count)


def wilson_interval(successes: int, trials: int) -> tuple[float, float]:
    from scipy.stats import binomtest  # slow to import, and every process loads this module

    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return float(low), float(high)
