"""Linear algebra for crossed random intercepts.

With Z the indicators of the levels, A = Z diag(sd) and W the rows' weights, the curvature in the
standardised random effects is H = I + A'WA. A row has one level of each factor, so the block of
the factor with the most levels is diagonal:

    H = [[D, B], [B', C]],    S = C - B' inv(D) B

Only the Schur complement S, as wide as the other factors' levels, is ever dense.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from analysis.stats.errors import AnalysisError

MAX_DENSE_LEVELS = 5_000
"""The width of S. Time grows with its cube, and memory with its square."""
_DENSE_CELLS = 20_000  # up to this size of B, sparse matrices cost more in overhead than they save
_STRIP = 32  # columns of inv(S) that stay in the cache together


def require_feasible(levels: Mapping[str, int]) -> None:
    largest = max(levels, key=levels.__getitem__)
    if sum(levels.values()) - levels[largest] > MAX_DENSE_LEVELS:
        sizes = " and ".join(f"{size:,} levels of {name}" for name, size in levels.items())
        raise AnalysisError(
            f"The model has {sizes}, which is too many to fit. One group can have any number, and "
            f"the others {MAX_DENSE_LEVELS:,} together. Leave out a random effect, or use fewer."
        )


class Crossing:
    """Which levels each row has. `factors` holds codes from 0, the largest factor first."""

    def __init__(self, factors: list[np.ndarray]) -> None:
        self.sizes = [int(codes.max()) + 1 for codes in factors]
        self.size, self.first = sum(self.sizes), self.sizes[0]
        self.rest = self.size - self.first
        #: Factor by row: the position in the vector of all random effects.
        self.levels = np.array(factors) + np.cumsum([0, *self.sizes[:-1]])[:, None]
        self.others = self.levels[1:] - self.first
        # The occupied cells of B in row order, and the cell of each entry of `others`.
        cells, cell_of = np.unique(self.levels[0] * self.rest + self.others, return_inverse=True)
        self.cell_of = cell_of.reshape(self.others.shape)
        self.cell_rows, self.cell_columns = np.divmod(cells, max(self.rest, 1))
        self.row_starts = np.searchsorted(self.cell_rows, np.arange(self.first + 1))
        strip_of = self.cell_columns // _STRIP * _STRIP
        self.strips = [
            (start, np.flatnonzero(strip_of == start)) for start in range(0, self.rest, _STRIP)
        ]

    def to_rows(self, sd: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """A @ effects."""
        rows: np.ndarray = sd @ effects[self.levels]
        return rows

    def to_levels(self, sd: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A' @ rows."""
        return np.bincount(self.levels.ravel(), np.outer(sd, rows).ravel(), self.size)

    def block(self, cells: np.ndarray) -> np.ndarray | sparse.csr_array:
        """A matrix with the shape and the occupied cells of B."""
        shape = (self.first, self.rest)
        if self.first * self.rest > _DENSE_CELLS:
            return sparse.csr_array((cells, self.cell_columns, self.row_starts), shape=shape)
        dense = np.zeros(shape)
        dense[self.cell_rows, self.cell_columns] = cells
        return dense


class Curvature:
    """H, factorised. Raises LinAlgError where rounding has left it indefinite."""

    def __init__(self, crossing: Crossing, sd: np.ndarray, weight: np.ndarray) -> None:
        c = self.crossing = crossing
        self.sd = sd
        self.diagonal = 1 + sd[0] ** 2 * np.bincount(c.levels[0], weight)
        self.log_determinant = float(np.log(self.diagonal).sum())
        if not c.rest:
            return
        cells = np.bincount(c.cell_of.ravel(), np.outer(sd[0] * sd[1:], weight).ravel())
        self.scaled_cells = cells / self.diagonal[c.cell_rows]
        self.scaled = c.block(self.scaled_cells)  # inv(D) B
        self.scaled_t = self.scaled.T
        product = self.scaled_t @ c.block(-cells)
        schur = product if isinstance(product, np.ndarray) else product.toarray()
        schur[np.diag_indices(c.rest)] += 1
        for sd_a, a in zip(sd[1:], c.others, strict=True):
            for sd_b, b in zip(sd[1:], c.others, strict=True):
                np.add.at(schur, (a, b), sd_a * sd_b * weight)
        self.cholesky, failed = lapack.dpotrf(schur, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError
        self.log_determinant += 2 * np.log(self.cholesky.diagonal()).sum()

    def solve(self, vector: np.ndarray) -> np.ndarray:
        """inv(H) @ vector."""
        first, rest = vector[: self.crossing.first], vector[self.crossing.first :]
        solved: np.ndarray = first / self.diagonal
        if not self.crossing.rest:
            return solved
        rest, _ = lapack.dpotrs(self.cholesky, rest - self.scaled_t @ first, lower=True)
        return np.concatenate([solved - self.scaled @ rest, rest])

    def row_covariances(self) -> np.ndarray:
        """Factor by row: the entry of A inv(H) at the row's own level of that factor."""
        c, sd = self.crossing, self.sd
        if not c.rest:
            return np.atleast_2d(sd[0] / self.diagonal[c.levels[0]])
        lower, _ = lapack.dpotri(self.cholesky, lower=True)
        inverse = lower + lower.T
        inverse[np.diag_indices(c.rest)] /= 2
        # The off-diagonal block of inv(H) is -inv(D) B inv(S). It is dense, but is needed only
        # at the occupied cells, so it is made a strip of columns at a time.
        across = np.empty(len(c.cell_rows))
        for start, cells in c.strips:
            strip = self.scaled @ inverse[:, start : start + _STRIP]
            across[cells] = -strip[c.cell_rows[cells], c.cell_columns[cells] - start]
        within_first = 1 / self.diagonal - np.bincount(c.cell_rows, across * self.scaled_cells)
        across = across[c.cell_of]
        first = sd[0] * within_first[c.levels[0]] + sd[1:] @ across
        others = sd[0] * across + [sd[1:] @ inverse[own, c.others] for own in c.others]
        return np.vstack([first, others])
