"""Log-likelihoods of counts and their derivatives in the linear predictor, eta = log(mu)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln


class Derivatives(NamedTuple):
    log_likelihood: float
    #: For each row: the first derivative, minus the second, and minus the third.
    score: np.ndarray
    weight: np.ndarray
    weight_slope: np.ndarray


class Poisson:
    #: How many parameters the family adds.
    shapes = 0

    def __init__(self, counts: np.ndarray) -> None:
        self.y = counts
        self.log_factorials = gammaln(counts + 1).sum()

    def derivatives(self, eta: np.ndarray, shape: np.ndarray) -> Derivatives:
        mu = np.exp(eta)
        return Derivatives(self.y @ eta - mu.sum() - self.log_factorials, self.y - mu, mu, mu)

    def shape_derivatives(self, eta: np.ndarray, shape: np.ndarray) -> list[np.ndarray]:
        """For each shape parameter, its effect on each row's log-likelihood, score and weight."""
        return []

    def cumulants(self, eta: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each count less its mean, its variance, and its third central moment."""
        # Under the canonical link these are the likelihood's derivatives.
        return self.derivatives(eta, shape)[1:]


class TruncatedPoisson(Poisson):
    """A Poisson count, given that it is not zero."""

    def derivatives(self, eta: np.ndarray, shape: np.ndarray) -> Derivatives:
        mu = np.exp(eta)
        positive = -np.expm1(-mu)
        mean = mu / positive
        variance = mean * (1 + mu - mean)
        return Derivatives(
            self.y @ eta - (mu + np.log(positive)).sum() - self.log_factorials,
            self.y - mean,
            variance,
            variance * (1 + mu - mean) + mean * (mu - variance),
        )


_TABLE = 1_000
"""Up to this count the sums over j are added up. Beyond it, Euler and Maclaurin's are as exact."""
_Running = Callable[[np.ndarray, float], np.ndarray]


def _running_logs(x: np.ndarray, alpha: float) -> np.ndarray:
    """The integral of log(1 + x alpha), less a 24th of its derivative."""
    t = alpha * x
    running: np.ndarray = x * (np.log1p(t) - t * _lost_to_log(t)) - alpha / (1 + t) / 24
    return running


def _running_slopes(x: np.ndarray, alpha: float) -> np.ndarray:
    """The same of x / (1 + x alpha)."""
    running: np.ndarray = x**2 * _lost_to_log(alpha * x) - (1 + alpha * x) ** -2 / 24
    return running


def _lost_to_log(t: np.ndarray) -> np.ndarray:
    """(t - log(1 + t)) / t², by its series where that cancels."""
    safe = np.maximum(t, 1e-4)
    return np.asarray(
        np.where(t < 1e-4, 1 / 2 - t / 3 + t**2 / 4, (safe - np.log1p(safe)) / safe**2)
    )


class NegativeBinomial(Poisson):
    """Variance mu + alpha mu², with shape² = alpha = 1 / size.

    Written without gamma functions of the size, so that it stays exact down to the Poisson at
    shape 0: log p = sum(log(1 + j alpha), j < y) + y eta - (y + 1/alpha) log(1 + alpha mu) - log y!
    """

    shapes = 1

    def __init__(self, counts: np.ndarray) -> None:
        super().__init__(counts)
        self.whole = np.minimum(counts, _TABLE).astype(int)
        self.steps = np.arange(self.whole.max())
        self.large = np.flatnonzero(counts > _TABLE)

    def _sum_below_count(self, terms: np.ndarray, running: _Running, alpha: float) -> np.ndarray:
        sums: np.ndarray = np.concatenate([[0], np.cumsum(terms)])[self.whole]
        if len(self.large):
            ends = running(np.append(self.y[self.large], _TABLE) - 0.5, alpha)
            sums[self.large] += ends[:-1] - ends[-1]
        return sums

    def derivatives(self, eta: np.ndarray, shape: np.ndarray) -> Derivatives:
        y, mu, alpha = self.y, np.exp(eta), max(shape[0] ** 2, 1e-100)
        spread = 1 + alpha * mu
        rising = self._sum_below_count(np.log1p(alpha * self.steps), _running_logs, alpha)
        rows = rising + y * eta - (y + 1 / alpha) * np.log1p(alpha * mu)
        weight = mu * (1 + alpha * y) / spread**2
        return Derivatives(
            rows.sum() - self.log_factorials,
            (y - mu) / spread,
            weight,
            weight * (1 - alpha * mu) / spread,
        )

    def shape_derivatives(self, eta: np.ndarray, shape: np.ndarray) -> list[np.ndarray]:
        y, mu, alpha = self.y, np.exp(eta), shape[0] ** 2
        x, spread = alpha * mu, 1 + alpha * mu
        # The closed form cancels near 0, where its series takes over.
        safe = np.maximum(x, 1e-5)
        curve = np.where(x < 1e-5, 0.5 - 2 * x / 3, (np.log1p(safe) - safe / (1 + safe)) / safe**2)
        rising = self._sum_below_count(
            self.steps / (1 + alpha * self.steps), _running_slopes, alpha
        )
        by_alpha = [
            rising + mu**2 * curve - y * mu / spread,
            -(y - mu) * mu / spread**2,
            mu * (y - 2 * mu - x * y) / spread**3,
        ]
        return [2 * shape[0] * np.array(by_alpha)]

    def cumulants(self, eta: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, ...]:
        mu, alpha = np.exp(eta), shape[0] ** 2
        variance = mu * (1 + alpha * mu)
        return self.y - mu, variance, variance * (1 + 2 * alpha * mu)


COUNT_FAMILIES: dict[str, type[Poisson]] = {
    "poisson": Poisson,
    "truncated_poisson": TruncatedPoisson,
    "negative_binomial": NegativeBinomial,
}
