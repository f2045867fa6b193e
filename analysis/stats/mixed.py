"""Maximum likelihood for count models with crossed random intercepts."""

import numpy as np
from scipy.optimize import minimize

from analysis.stats.counts import COUNT_FAMILIES
from analysis.stats.crossed import Crossing
from analysis.stats.estimates import Estimates, NoConvergence
from analysis.stats.laplace import Laplace

_START_SD = 0.3
_ZERO = 1e-4  # lme4's isSingular draws the same line
_ATTEMPTS = 5
# These three are in units of about one standard error.
_GRADIENT_TOLERANCE = 1e-4
_DIFFERENCE = 1e-4
_CONVERGED = 1e-3


def fit_mixed(
    response: np.ndarray, basis: np.ndarray, groups: dict[str, np.ndarray], family: str
) -> Estimates:
    """Fit on a basis from `orthogonalise`. The covariance allows for the SDs being estimated."""
    names = sorted(groups, key=lambda name: -groups[name].max())
    likelihood = COUNT_FAMILIES[family](response)
    objective = Laplace(likelihood, basis, Crossing([groups[name] for name in names]))
    constant = basis.mean(axis=0) * np.log(response.mean())
    start = np.concatenate([constant, [_START_SD] * len(names), likelihood.shape_start])
    try:
        parameters, value, covariance = _minimise(objective, start)
    except np.linalg.LinAlgError:
        raise NoConvergence from None
    beta, sd, shape = objective.split(parameters)
    sds = {name: float(s) if s >= _ZERO else 0.0 for name, s in zip(names, abs(sd), strict=True)}
    return Estimates(
        coefficients=beta,
        covariance=covariance[: len(beta), : len(beta)],
        log_likelihood=-value,
        random_sd={name: sds[name] for name in groups},
        size=float(shape[0] ** -2) if len(shape) and abs(shape[0]) >= _ZERO else None,
    )


def _minimise(objective: Laplace, point: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """The minimum's place, its value, and the inverse of the Hessian there."""
    for _ in range(_ATTEMPTS):
        axes = np.linalg.inv(np.linalg.cholesky(objective.rough_hessian(point))).T
        point, value, gradient = _descend(objective, point, axes)
        if not np.isfinite(value):
            break
        nearby = np.array([objective(point + _DIFFERENCE * axis)[1] @ axes for axis in axes.T])
        hessian = (nearby - gradient) / _DIFFERENCE
        curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        if curvatures[0] <= 0:
            # An SD of zero is always stationary, also where it is a saddle. Step off it.
            point = point + axes @ directions[:, 0]
            continue
        inverse = directions / curvatures @ directions.T
        step = inverse @ gradient
        if gradient @ step < _CONVERGED**2:
            return point - axes @ step, value, axes @ inverse @ axes.T
    raise NoConvergence


def _descend(
    objective: Laplace, origin: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """BFGS along axes in which the Hessian is near the identity. The gradient is along them too."""

    def scaled(position: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(origin + axes @ position)
        return value, gradient @ axes

    result = minimize(
        scaled,
        np.zeros(len(origin)),
        jac=True,
        method="BFGS",
        options={"gtol": _GRADIENT_TOLERANCE, "maxiter": 200},
    )
    return origin + axes @ result.x, float(result.fun), np.asarray(result.jac)
