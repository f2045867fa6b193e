"""Whether counts vary more or less around a fit than their family allows."""

import numpy as np
from scipy import special

from analysis.stats.counts import COUNT_FAMILIES
from analysis.stats.estimates import Estimates
from analysis.stats.results import Dispersion

_LEAST_FREEDOM = 10
_TOLERATED = 1.2  # a ratio inside 1 / 1.2 to 1.2 moves a standard error by under 10%


def check_dispersion(
    response: np.ndarray, basis: np.ndarray, estimates: Estimates, family: str
) -> Dispersion | None:
    """Pearson's statistic over its degrees of freedom. None for other families or tiny samples."""
    if family not in COUNT_FAMILIES:
        return None
    eta = basis @ estimates.coefficients + estimates.random_part
    shape = np.array([estimates.size**-0.5 if estimates.size else 0.0])
    residual, variance, third = COUNT_FAMILIES[family](response).cumulants(eta, shape)
    # Random effects use up degrees of freedom too. Without that, every mixed fit looks
    # under-dispersed.
    freedom = np.ones(len(response)) - estimates.leverage - basis.shape[1] / len(response)
    squares = residual**2 / variance
    if freedom.sum() < _LEAST_FREEDOM or not np.isfinite(squares).all():
        return None
    # The part of a square that the residual itself predicts is fixed by the fit, and so is no
    # evidence. For the Poisson this leaves ((y - mu)² - y) / mu, as in the usual score test.
    excess = squares - freedom - residual * third / variance**2
    z = excess.sum() / max(np.sqrt(len(excess) * excess.var()), 1e-12)
    return Dispersion(float(squares.sum() / freedom.sum()), float(2 * special.ndtr(-abs(z))))


def dispersion_notes(dispersion: Dispersion | None, family: str) -> list[str]:
    if not dispersion or dispersion.p >= 0.05 or 1 / _TOLERATED < dispersion.ratio < _TOLERATED:
        return []
    found = f"the counts vary {dispersion.ratio:.2f} times as much as the family expects"
    if dispersion.ratio < 1:
        return [f"Under-dispersion: {found}, so the intervals and p-values may be too cautious."]
    advice = " Try the negative_binomial family." if family == "poisson" else ""
    return [f"Over-dispersion: {found}, so the intervals may be too narrow.{advice}"]
