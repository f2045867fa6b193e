"""What a fitter returns, with or without random effects."""

from dataclasses import dataclass, field

import numpy as np

from analysis.stats.errors import AnalysisError


@dataclass(frozen=True)
class Estimates:
    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    random_sd: dict[str, float] = field(default_factory=dict)
    #: Of the negative binomial, unless it has collapsed to the Poisson.
    size: float | None = None
    #: Each row's predicted random effects, and its leverage on them.
    random_part: np.ndarray | float = 0.0
    leverage: np.ndarray | float = 0.0


class NoConvergence(AnalysisError):
    def __init__(self) -> None:
        super().__init__(
            "The fit did not converge: the data do not single out one set of estimates. "
            "Simplify the formula, or add data."
        )
