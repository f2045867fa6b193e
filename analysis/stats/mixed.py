"""Maximum likelihood for count models with crossed random intercepts."""

import numpy as np
from scipy.optimize import minimize

from analysis.stats.counts import COUNT_FAMILIES
from analysis.stats.crossed import Crossing, require_feasible
from analysis.stats.estimates import Estimates, NoConvergence
from analysis.stats.laplace import Laplace

_LEAST_START_SD = 0.1  # a search that starts at zero stays there
_ZERO = 1e-4  # lme4's isSingular draws the same line
_ATTEMPTS = 5
# These three are in units of about one standard error.
_GRADIENT_TOLERANCE = 3e-4
_DIFFERENCE = 1e-4
_CONVERGED = 1e-3


def fit_mixed(
    response: np.ndarray, basis: np.ndarray, groups: dict[str, np.ndarray], family: str
) -> Estimates:
    """Fit on a basis from `orthogonalise`. The covariance allows for the SDs being estimated."""
    objective, names = _objective(response, basis, groups, family)
    constant = basis.mean(axis=0) * np.log(response.mean())
    sds = [_rough_sd(response, groups[name]) for name in names]
    starts = [sds]
    if objective.family.shapes:
        # Small groups and the shape compete for the same variance, and there can be a maximum
        # where either wins. Start near both.
        starts = [[*sds, _LEAST_START_SD], [*[_LEAST_START_SD] * len(sds), 1.0]]
    try:
        minima = [_minimise(objective, np.append(constant, start)) for start in starts]
        parameters, value, covariance = min(minima, key=lambda minimum: minimum[1])
        random_part, leverage = objective.random_part(parameters)
    except np.linalg.LinAlgError:
        raise NoConvergence from None
    beta, sd, shape = objective.split(parameters)
    fitted = {name: float(s) if s >= _ZERO else 0.0 for name, s in zip(names, abs(sd), strict=True)}
    return Estimates(
        coefficients=beta,
        covariance=covariance[: len(beta), : len(beta)],
        log_likelihood=-value,
        random_sd={name: fitted[name] for name in groups},
        size=float(shape[0] ** -2) if len(shape) and abs(shape[0]) >= _ZERO else None,
        random_part=random_part,
        leverage=leverage,
    )


def reduced_log_likelihood(
    response: np.ndarray,
    basis: np.ndarray,
    groups: dict[str, np.ndarray],
    family: str,
    eta: np.ndarray,
    random_sd: dict[str, float],
) -> float:
    """The maximum alone, searched for from a larger model's fixed part `eta` and its SDs."""
    if COUNT_FAMILIES[family].shapes:  # one start is not enough
        return fit_mixed(response, basis, groups, family).log_likelihood
    objective, names = _objective(response, basis, groups, family)
    sds = [max(random_sd[name], _LEAST_START_SD) for name in names]
    start = np.append(eta @ basis / len(basis), sds)
    try:
        point, value, gradient = _descend(
            objective, start, _axes(objective, start), _GRADIENT_TOLERANCE
        )
        # Away from zero there is no saddle to rule out, which saves the Hessian.
        clear = abs(point[basis.shape[1] :]).min() > _LEAST_START_SD
        if not (clear and abs(gradient).max() < _CONVERGED):
            _, value, _ = _minimise(objective, point)
    except np.linalg.LinAlgError:
        raise NoConvergence from None
    return -value


def _objective(
    response: np.ndarray, basis: np.ndarray, groups: dict[str, np.ndarray], family: str
) -> tuple[Laplace, list[str]]:
    """The function to minimise, and the order in which it takes the groups' SDs."""
    require_feasible({name: int(codes.max()) + 1 for name, codes in groups.items()})
    names = sorted(groups, key=lambda name: -groups[name].max())
    crossing = Crossing([groups[name] for name in names])
    return Laplace(COUNT_FAMILIES[family](response), basis, crossing), names


def _rough_sd(response: np.ndarray, codes: np.ndarray) -> float:
    """By moments: two counts at the same level have covariance mean² (exp(sd²) - 1)."""
    relative = response / response.mean() - 1
    products = float(np.sum(np.bincount(codes, relative) ** 2) - relative @ relative)
    pairs = int(np.sum(np.bincount(codes) ** 2)) - len(codes)
    return max(float(np.log1p(max(products, 0) / max(pairs, 1))) ** 0.5, _LEAST_START_SD)


def _axes(objective: Laplace, point: np.ndarray) -> np.ndarray:
    """Columns along which the Hessian is near the identity."""
    return np.linalg.inv(np.linalg.cholesky(objective.rough_hessian(point))).T


def _minimise(objective: Laplace, point: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """The minimum's place, its value, and the inverse of the Hessian there."""
    for attempt in range(_ATTEMPTS):
        axes = _axes(objective, point)
        point, value, gradient = _descend(objective, point, axes, _GRADIENT_TOLERANCE / 10**attempt)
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
    objective: Laplace, origin: np.ndarray, axes: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float, np.ndarray]:
    """BFGS along the axes: where it ends, the value, and the gradient along the axes."""

    def scaled(position: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(origin + axes @ position)
        return value, gradient @ axes

    result = minimize(
        scaled,
        np.zeros(len(origin)),
        jac=True,
        method="BFGS",
        options={"gtol": tolerance, "maxiter": 200},
    )
    return origin + axes @ result.x, float(result.fun), np.asarray(result.jac)
