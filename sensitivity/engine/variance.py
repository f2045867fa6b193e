"""Subset sensitivity from a sample of neighbours, and the error of a sum of such samples."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv

Scores = NDArray[np.float64]

MAX_VARIANCE = 1.0
"""Of anything that lies in [-1, 1]."""
LEAST_REAL_VARIANCE = 0.01
"""Probabilities always vary a little. Below this, a subset does not move f."""
_TAIL = 0.025


def _deviations(scores: Scores) -> Scores:
    # Without the shift, rounding in the mean gives a constant a tiny positive variance.
    shifted = scores - scores[0]
    deviations: Scores = shifted - shifted.mean(axis=0)
    return deviations


def largest_variance(scores: Scores) -> tuple[float, int]:
    """The paper's subset sensitivity and its coordinate, from one row of f per neighbour."""
    variances = (_deviations(scores) ** 2).mean(axis=0)
    # Two classes mirror each other, and rounding should not choose between them.
    coordinate = int(np.argmax(variances >= variances.max() * (1 - 1e-9)))
    return min(float(variances[coordinate]), MAX_VARIANCE), coordinate


def unbiased_variance(sample: Scores) -> float:
    return float((_deviations(sample) ** 2).sum() / (len(sample) - 1))


def confirmed_sum(samples: Sequence[Scores]) -> tuple[float, float, float]:
    """The sum of the unbiased variances of independent samples of f, and its 95% interval.

    The sum is mostly made of a few flips, so it is skewed like a weighted Poisson count, and a
    sample without a flip shows no error at all. As in Fay and Feuer's interval for such counts,
    the limits are gamma quantiles, and the upper one allows for one more flip than was seen.
    """
    if not samples:
        return 0.0, 0.0, 0.0
    total = math.fsum(map(unbiased_variance, samples))
    error = math.fsum(map(_variance_of_variance, samples))
    # One value at distance d from m - 1 equal ones gives an unbiased variance of d² / m.
    full_flip = max(2**2 / len(sample) for sample in samples)
    seen_flip = max(float(np.ptp(sample)) ** 2 / len(sample) for sample in samples)
    # An evenly split sample sits at the peak of p(1 - p), where `error` is at its smallest.
    # So the lower limit allows for half a flip more or less, or it would be too high.
    low = _gamma_quantile(total, error + (seen_flip / 2) ** 2, _TAIL)
    high = _gamma_quantile(total + full_flip, error + full_flip**2, 1 - _TAIL)
    # The truth cannot pass the ceiling, but an unbiased estimate can.
    ceiling = len(samples) * MAX_VARIANCE
    return total, min(low, ceiling), max(min(high, ceiling), total)


def _variance_of_variance(sample: Scores) -> float:
    """Var(s²) = (μ₄ - σ⁴ (m - 3) / (m - 1)) / m, with the sample's moments."""
    count, squares = len(sample), _deviations(sample) ** 2
    return float((squares**2).mean() - squares.mean() ** 2 * (count - 3) / (count - 1)) / count


def _gamma_quantile(mean: float, variance: float, probability: float) -> float:
    if mean == 0 or variance == 0:
        return mean
    return float(gammaincinv(mean**2 / variance, probability)) * variance / mean


def margin_of(scores: Sequence[float]) -> float:
    """The likeliest label's probability less the next one's, from f. It costs one call."""
    second, first = sorted(scores)[-2:]
    return (first - second) / 2
