"""Takes confounders out of values by regression."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import fdtrc

from q2_patterns.design.codes import averaging, crossed, varies_within
from q2_patterns.design.frame import NOISE, Frame, orthonormal_basis
from q2_patterns.design.outcomes import Outcome, places
from q2_patterns.runtime.stored import stored

# A category is crossed with those before it if this share of the comparable samples stays so.
# Crossing allows for any interaction, and is worth the loss of up to three samples in ten.
KEPT_BY_CROSSING = 0.7
# The samples that a cell needs for slopes of its own, and the p-value at which a curve or such
# slopes are taken in. With these, age that works differently in two countries gives 5% false
# findings, and six confounders of no consequence cost little.
LARGE_CELL, NEEDED = 20, 0.01


@stored
@dataclass(frozen=True)
class Adjustment:
    """A linear model with a mean for each of `cells`, and a slope for each of `columns`."""

    cells: np.ndarray
    columns: np.ndarray

    def take(self, rows: np.ndarray) -> "Adjustment":
        """The same terms, to be fitted on some of the samples.

        Parameters
        ----------
        rows
            The samples to keep.

        Returns
        -------
        Adjustment
        """
        return Adjustment(crossed(self.cells[rows]), self.columns[rows])

    @cached_property
    def _means(self) -> sparse.csr_matrix:
        return averaging(self.cells)

    @cached_property
    def _basis(self) -> np.ndarray:
        return orthonormal_basis(self._centered(self.columns))

    @property
    def degrees_of_freedom(self) -> int:
        """What is left to the residuals."""
        return self.cells.size - self._means.shape[0] - self._basis.shape[1]

    def _centered(self, values: np.ndarray) -> np.ndarray:
        return values - (self._means @ values)[self.cells]

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """What a least-squares fit of the model leaves.

        Parameters
        ----------
        values
            A vector, or a dense matrix with a row for each sample.

        Returns
        -------
        np.ndarray
            Of the same shape.
        """
        centered = self._centered(values)
        return centered - self._basis @ (self._basis.T @ centered) if self._basis.size else centered


def no_adjustment(size: int) -> Adjustment:
    return Adjustment(np.zeros(size, dtype=np.int64), np.empty((size, 0)))


def adjustment_for(
    categories: Sequence[np.ndarray],
    numbers: Sequence[np.ndarray],
    subjects: np.ndarray,
    outcome: Outcome | None,
) -> Adjustment:
    """The model of the confounders. The table is not consulted.

    Categories are crossed into cells for as long as those leave enough to compare, and the others
    become indicators. A number enters as its rank. It gets a curve, or a slope of its own in each
    large cell, only if the outcome follows that too: nothing else can confound, and every column
    costs power. Without an outcome it always gets its curve.

    Parameters
    ----------
    categories, numbers
        The confounders. The first category has the first claim to the cells.
    subjects
        Each sample's subject. A cell holds whole subjects.
    outcome
        What the confounders might be mistaken for.

    Returns
    -------
    Adjustment
    """
    cells, columns = np.zeros(subjects.size, dtype=np.int64), [np.empty((subjects.size, 0))]
    labels = np.arange(subjects.size) if outcome is None else outcome.labels
    for category in categories:
        finer = crossed(cells, category)
        comparable, before = (varies_within(codes, labels).sum() for codes in (finer, cells))
        leaves_enough = not cells.any() or comparable >= KEPT_BY_CROSSING * before
        if leaves_enough and not varies_within(subjects, category).any():
            cells = finer
        else:
            columns.append(_indicators(category))
    curves = [curve_of(values) for values in numbers]
    if outcome is None:
        return Adjustment(cells, np.hstack([*columns, *curves]))
    certain = np.hstack([*columns, *(curve[:, :1] for curve in curves)])
    if not curves:
        return Adjustment(cells, certain)
    frame = Frame(outcome.columns, subjects, cells, certain, by_sample=True)
    needed = _predicting(frame, _further_terms(curves, [cells, *categories]))
    return Adjustment(cells, np.hstack([certain, *needed]))


def curve_of(values: np.ndarray) -> np.ndarray:
    """Samples x 3: a number's place, its square and its cube.

    Parameters
    ----------
    values
        One for each sample.

    Returns
    -------
    np.ndarray
    """
    return places(values)[:, None] ** np.arange(1, 4)


def _indicators(codes: np.ndarray) -> np.ndarray:
    return (codes[:, None] == np.unique(codes)[1:]).astype(np.float64)


def _further_terms(curves: list[np.ndarray], groupings: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Blocks of columns, the simplest first."""
    distinct = {crossed(codes).tobytes(): codes for codes in groupings}.values()
    large = [
        codes[:, None] == np.flatnonzero(np.bincount(codes) >= LARGE_CELL) for codes in distinct
    ]
    for curve in curves:
        yield curve[:, 1:]
        for cells in large:
            yield cells * curve[:, :1]
            yield np.hstack([cells * curve[:, 1:2], cells * curve[:, 2:]])
    for one, other in itertools.combinations(curves, 2):
        yield one[:, :1] * other[:, :1]


def _predicting(frame: Frame, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The blocks that predict what is tested beyond all before them, by an F test."""
    left, taken, freedom = frame.observed, np.empty((frame.size, 0)), frame.effective_freedom
    for block in blocks:
        framed = frame(block)
        basis = orthonormal_basis(framed - taken @ (taken.T @ framed))
        count, rest = basis.shape[1], left - basis @ (basis.T @ left)
        if not count or freedom - count < 1:
            continue
        before, after = (left**2).sum(), max((rest**2).sum(), NOISE)
        ratio = max(before - after, 0) / count / (after / (freedom - count))
        if fdtrc(count * frame.n_contrasts, (freedom - count) * frame.n_contrasts, ratio) <= NEEDED:
            left, taken, freedom = rest, np.hstack([taken, basis]), freedom - count
            yield block
