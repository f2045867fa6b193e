"""A task's sensitivity: the mean over its texts, with an interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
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


def mean_with_interval(values: Sequence[float]) -> Mean:
    """Student's interval for the mean of one or more estimates, none of which is negative.

    The spread between the estimates holds both the texts' differences and each estimate's own
    noise, so the intervals of the single texts must not be added to it.
    """
    count, mean = len(values), float(np.mean(values))
    if count < 2:
        return Mean(mean, None, None, count)
    margin = float(stdtrit(count - 1, 0.975) * np.std(values, ddof=1)) / math.sqrt(count)
    return Mean(mean, max(mean - margin, 0.0), mean + margin, count)
