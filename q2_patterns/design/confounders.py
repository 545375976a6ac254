"""Takes confounders out of values by regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from q2_patterns.design.codes import averaging, crossed, varies_within
from q2_patterns.runtime.stored import stored

# A category is crossed with those before it if this share of the comparable units stays so.
KEPT_BY_CROSSING = 0.7


@stored
@dataclass(frozen=True)
class Adjustment:
    """A linear model with a mean for each of `cells`, and a slope for each of `columns`."""

    cells: np.ndarray
    columns: np.ndarray

    def take(self, rows: np.ndarray) -> "Adjustment":
        return Adjustment(crossed(self.cells[rows]), self.columns[rows])

    @cached_property
    def _means(self) -> sparse.csr_matrix:
        return averaging(self.cells)

    @cached_property
    def _basis(self) -> np.ndarray:
        if not self.columns.shape[1]:
            return self.columns
        basis, strengths, _ = np.linalg.svd(self._centered(self.columns), full_matrices=False)
        return basis[:, strengths > 1e-9 * np.sqrt(self.cells.size)]

    @property
    def degrees_of_freedom(self) -> int:
        """What is left to the residuals."""
        return self.cells.size - self._means.shape[0] - self._basis.shape[1]

    def _centered(self, values: np.ndarray) -> np.ndarray:
        return values - (self._means @ values)[self.cells]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """Of a vector, or of each column of a dense matrix."""
        centered = self._centered(values)
        return centered - self._basis @ (self._basis.T @ centered) if self._basis.size else centered

    def residual_squares(self, values: np.ndarray | sparse.spmatrix) -> np.ndarray:
        """Each column's sum of squared residuals, without making a sparse table dense."""
        table = sparse.csr_matrix(values)
        whole = np.asarray(table.power(2).sum(axis=0)).ravel()
        by_cells = (self._means @ table).power(2).T @ np.bincount(self.cells)
        left = whole - by_cells - ((table.T @ self._basis) ** 2).sum(axis=1)
        return np.where(left > 1e-10 * whole, left, 0)


def no_adjustment(size: int) -> Adjustment:
    return Adjustment(np.zeros(size, dtype=np.int64), np.empty((size, 0)))


def adjustment_for(
    categories: Sequence[np.ndarray],
    numbers: Sequence[np.ndarray],
    units: np.ndarray,
    labels: np.ndarray | None,
) -> Adjustment:
    """Crosses the categories into cells for as long as those leave enough to compare.

    The other categories become indicators, and each number a cubic in its rank.
    """
    cells, columns = np.zeros(units.size, dtype=np.int64), [np.empty((units.size, 0))]
    labels = units if labels is None else labels
    for category in categories:
        finer = crossed(cells, category)
        comparable, before = (varies_within(codes, labels).sum() for codes in (finer, cells))
        leaves_enough = not cells.any() or comparable >= KEPT_BY_CROSSING * before
        if leaves_enough and not varies_within(units, category).any():
            cells = finer
        else:
            columns.append(category[:, None] == np.unique(category)[1:])
    for values in numbers:
        places = 2 * rankdata(values) / (values.size + 1) - 1
        columns.append(places[:, None] ** np.arange(1, 4))
    return Adjustment(cells, np.hstack(columns).astype(np.float64))
