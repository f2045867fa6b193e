"""Whether the data determine every parameter. An optimiser would return numbers regardless."""

from itertools import combinations

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import linprog

from analysis.stats.design import Design, lowest_count
from analysis.stats.errors import AnalysisError

_COLLINEAR = 1e-7  # the tolerance of R's lm


def orthogonalise(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`basis @ triangle == matrix`, where the basis has orthogonal columns of mean square 1.

    Fitting on the basis makes the predictors' units and correlations harmless.
    """
    basis, triangle = np.linalg.qr(matrix)
    root = np.sqrt(len(matrix))
    return basis * root, triangle / root


def check_estimable(design: Design, family: str) -> None:
    rows, width = design.matrix.shape
    parameters = width + len(design.groups) + (family == "negative_binomial")
    if rows <= parameters:
        raise AnalysisError(
            f"Too little data: {rows} rows cannot determine {parameters} parameters."
        )
    basis, triangle = orthogonalise(design.matrix)
    _check_rank(design, triangle)
    _check_groups(design, basis)
    if family != "gaussian":
        _check_separation(design, family, basis, triangle)


def _check_rank(design: Design, triangle: np.ndarray) -> None:
    norms = np.linalg.norm(triangle, axis=0)
    for j, name in enumerate(design.names):
        if not np.isfinite(norms[j]):
            raise AnalysisError(f"The values of {name} are too large. Rescale them.")
        if abs(triangle[j, j]) > _COLLINEAR * norms[j]:
            continue
        weights = np.linalg.solve(triangle[:j, :j], triangle[:j, j])
        others = _involved(design, weights * norms[:j])
        if not others:
            raise AnalysisError(f"{name} is constant, so its effect cannot be estimated.")
        raise AnalysisError(
            f"{name} is collinear with {others}, so their effects cannot be told apart. "
            "Remove one from the formula, or add data in which they differ."
        )


def _check_groups(design: Design, basis: np.ndarray) -> None:
    for name, codes in design.groups.items():
        levels = codes.max() + 1
        if levels == 1:
            raise AnalysisError(
                f"Too little data: (1 | {name}) needs at least two levels of {name}, "
                "and there is one."
            )
        if levels <= basis.shape[1]:
            indicators = np.eye(levels)[codes]
            if np.allclose(basis @ (basis.T @ indicators) / len(basis), indicators):
                raise AnalysisError(
                    f"Too little data: the predictors alone tell the {levels} levels of {name} "
                    f"apart, which leaves nothing for (1 | {name}) to estimate."
                )
    for first, second in combinations(design.groups, 2):
        # Levels are numbered in order of appearance, so equal partitions have equal codes.
        if np.array_equal(design.groups[first], design.groups[second]):
            raise AnalysisError(
                f"{first} and {second} group the rows in the same way, "
                "so their random effects cannot be told apart."
            )


def _check_separation(design: Design, family: str, basis: np.ndarray, triangle: np.ndarray) -> None:
    """Look for a direction of the coefficients along which the likelihood rises for ever.

    It moves rows at an end of the response's range towards that end, and no other row at all.
    """
    if family == "binomial":
        free = np.eye(basis.shape[1])
        towards_end = basis * (2 * design.response - 1)[:, None]
    else:
        lowest = design.response == lowest_count(family)
        free = null_space(np.linalg.qr(basis[~lowest], mode="r"), rcond=_COLLINEAR)
        if free.size == 0:
            return
        towards_end = -basis[lowest] @ free
    best = linprog(
        -towards_end.sum(axis=0), A_ub=-towards_end, b_ub=np.zeros(len(towards_end)), bounds=(-1, 1)
    )
    if best.x is not None and (towards_end @ best.x).max() > 1e-4:
        direction = np.linalg.solve(triangle, free @ best.x) * np.linalg.norm(triangle, axis=0)
        raise AnalysisError(
            f"Separation: some rows' outcomes are predicted perfectly by "
            f"{_involved(design, direction)}, so the estimates would be infinite. "
            "Simplify the formula, or add data."
        )


def _involved(design: Design, weights: np.ndarray) -> str:
    """The names of the columns that carry weight, the intercept aside."""
    heavy = np.flatnonzero(np.abs(weights) > 1e-6 * np.abs(weights).max())
    return ", ".join(design.names[j] for j in heavy if j > 0)
