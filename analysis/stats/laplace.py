"""The Laplace approximation to the likelihood of a count model with random intercepts.

With eta = X beta + A u and u standard normal (`crossed` defines A and H), it is

    log p(y | eta) - |u|² / 2 - log det(H) / 2,    at the u that maximises the first two terms.

The parameters are beta, then the SDs, then the family's shape. The likelihood is even in each SD
and in the shape, so they range over all real numbers, and zero is an ordinary point.
"""

import numpy as np

from analysis.stats.counts import Derivatives, Poisson
from analysis.stats.crossed import Crossing, Curvature

_MODE_STEPS = 200
_HALVINGS = 30
_MODE_TOLERANCE = 1e-18  # of the squared Newton decrement; differences of gradients need it tight


class Laplace:
    """Minus the log-likelihood. Each evaluation starts from the mode of the one before."""

    def __init__(self, family: Poisson, matrix: np.ndarray, crossing: Crossing) -> None:
        self.family, self.matrix, self.crossing = family, matrix, crossing
        self._mode = np.zeros(crossing.size)
        self._curvature: Curvature | None = None

    def split(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sd_from = self.matrix.shape[1]
        shape_from = sd_from + len(self.crossing.sizes)
        return parameters[:sd_from], parameters[sd_from:shape_from], parameters[shape_from:]

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The value and its gradient. The value is infinite where it cannot be computed."""
        c = self.crossing
        beta, sd, shape = self.split(parameters)
        try:
            u, eta, at = self._find_mode(self.matrix @ beta, sd, shape)
            curvature = Curvature(c, sd, at.weight)
        except np.linalg.LinAlgError:
            self._mode, self._curvature = np.zeros(c.size), None
            return np.inf, np.full(len(parameters), np.nan)
        self._mode, self._curvature = u, curvature

        covariances = curvature.row_covariances()
        leverage = sd @ covariances
        # The determinant depends on eta through the weights, both directly and because the mode
        # moves. One solve, the adjoint, accounts for that movement for all parameters at once.
        direct = at.weight_slope * leverage / 2
        adjoint = curvature.solve(c.to_levels(sd, direct))
        moved = c.to_rows(sd, adjoint)
        by_eta = direct - at.weight * moved - at.score
        by_sd = u[c.levels] @ by_eta + adjoint[c.levels] @ at.score + covariances @ at.weight
        by_shape = [
            leverage @ weight / 2 + moved @ score - log_likelihood.sum()
            for log_likelihood, score, weight in self.family.shape_derivatives(eta, shape)
        ]
        value = (u @ u + curvature.log_determinant) / 2 - at.log_likelihood
        return float(value), np.concatenate([by_eta @ self.matrix, by_sd, by_shape])

    def random_part(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's random effects at their mode, and its leverage on them."""
        beta, sd, shape = self.split(parameters)
        u, _, at = self._find_mode(self.matrix @ beta, sd, shape)
        covariances = Curvature(self.crossing, sd, at.weight).row_covariances()
        return self.crossing.to_rows(sd, u), at.weight * (sd @ covariances)

    def rough_hessian(self, parameters: np.ndarray) -> np.ndarray:
        """A cheap positive-definite guess at the Hessian, to scale the search."""
        c = self.crossing
        beta, sd, shape = self.split(parameters)
        _, eta, at = self._find_mode(self.matrix @ beta, sd, shape)
        curvature = self._curvature = Curvature(c, sd, at.weight)
        weighted = self.matrix.T * at.weight
        absorbed = [c.to_rows(sd, curvature.solve(c.to_levels(sd, row))) for row in weighted]
        # Fisher's information about an SD, were its factor the only one.
        totals = [np.bincount(levels, at.weight) for levels in c.levels]
        by_sd = [2 * np.sum((s * w / (1 + s**2 * w)) ** 2) for s, w in zip(sd, totals, strict=True)]
        by_shape = [rows @ rows for rows, _, _ in self.family.shape_derivatives(eta, shape)]
        hessian = np.diag(np.concatenate([np.zeros(len(beta)), np.add([*by_sd, *by_shape], 1)]))
        hessian[: len(beta), : len(beta)] = weighted @ (self.matrix - np.transpose(absorbed))
        return hessian

    def _find_mode(
        self, offset: np.ndarray, sd: np.ndarray, shape: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, Derivatives]:
        """Newton's method, keeping an old factorisation for as long as it converges quickly."""
        c = self.crossing

        def evaluate(u: np.ndarray) -> tuple[float, np.ndarray, Derivatives]:
            eta = offset + c.to_rows(sd, u)
            at = self.family.derivatives(eta, shape)
            return at.log_likelihood - u @ u / 2, eta, at

        u, curvature, previous = self._mode, self._curvature, np.inf
        value, eta, at = evaluate(u)
        for _ in range(_MODE_STEPS):
            gradient = c.to_levels(sd, at.score) - u
            curvature = curvature or Curvature(c, sd, at.weight)
            step = curvature.solve(gradient)
            decrement = gradient @ step
            slow = decrement > previous / 4
            # Large counts put the floor of rounding above the tolerance.
            if decrement < _MODE_TOLERANCE or (slow and decrement < 1e-14):
                self._mode = u
                return u, eta, at
            floor = value - 1e-9 * (1 + abs(value))
            for _ in range(_HALVINGS):
                value, eta, at = evaluate(u + step)
                if np.isfinite(value) and value >= floor:
                    break
                step, slow = step / 2, True
            else:
                break
            u, previous = u + step, decrement
            if slow:
                curvature, previous = None, np.inf
        raise np.linalg.LinAlgError
