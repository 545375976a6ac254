"""The sizes of a feature's change: the odds ratio of presence, and the fold change where present.

One number cannot hold both. Logs need a pseudocount, which shrinks the change of every feature
that has zeros, and plain means follow the one largest sample.

The samples that have more of the outcome than their confounders would have them are set against
those that have less, each weighted by that residual. The two sides then have the same confounders,
which so need no model for each feature. Intervals are by a jackknife over subjects.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse, stats

from q2_patterns.design.codes import crossed
from q2_patterns.design.confounders import Adjustment
from q2_patterns.design.design import Design
from q2_patterns.design.frame import orthonormal_basis
from q2_patterns.runtime.work import blocks, progress

VALUES_PER_BLOCK = 500_000
# With fewer samples on a side, a fold change has no interval worth the name.
FEWEST_CARRIERS = 3


@dataclass(frozen=True)
class Estimates:
    """An entry for each feature, which is NaN if it has no such size."""

    effects: np.ndarray
    errors: np.ndarray
    df: np.ndarray | float

    @classmethod
    def blank(cls, count: int) -> "Estimates":
        return cls(np.full(count, np.nan), np.full(count, np.nan), 1)

    def only(self, kept: np.ndarray) -> "Estimates":
        effects, errors = (np.where(kept, part, np.nan) for part in (self.effects, self.errors))
        return Estimates(effects, errors, self.df)

    def interval(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        distinct, places = np.unique(self.df, return_inverse=True)
        margins = stats.t.ppf((1 + level) / 2, distinct)[places] * self.errors
        return self.effects - margins, self.effects + margins

    def typical(self) -> float:
        """The effect that most features share, by Tukey's biweight; 0 if they share none."""
        center = np.median(self.effects)
        errors = np.maximum(self.errors, 1e-9)
        for _ in range(20):
            weights = (1 - ((self.effects - center) / errors / 3) ** 2).clip(0) ** 2 / errors**2
            if 2 * np.count_nonzero(weights) <= weights.size:
                return 0.0
            center = np.average(self.effects, weights=weights)
        return float(center)


@dataclass(frozen=True)
class Comparison:
    """A size is a summary of each side's samples, times that side's coefficient, added up."""

    sides: np.ndarray  # Sides x samples. The weights of each side add up to 1.
    coefficients: np.ndarray
    subjects: np.ndarray
    confounders: Adjustment | None = None

    @classmethod
    def along(
        cls, predictor: np.ndarray, residuals: np.ndarray, subjects: np.ndarray
    ) -> "Comparison | None":
        """Per unit of `predictor`. None if the confounders leave nothing of it."""
        sides = np.maximum([residuals, -residuals], 0).round(12)
        if np.unique(predictor).size == 2:
            sides *= [predictor > predictor.min(), predictor < predictor.max()]
        if not (sides.max(axis=1) > 1e-9).all():
            return None
        sides /= sides.sum(axis=1, keepdims=True)
        gap = (sides[0] - sides[1]) @ predictor
        return cls(sides, np.array([1, -1]) / gap, crossed(subjects))

    @classmethod
    def in_design(cls, predictor: np.ndarray, design: Design) -> "Comparison | None":
        residuals = design.frame.weights(design.frame(predictor[:, np.newaxis]))[:, 0]
        found = cls.along(predictor, residuals, design.subjects)
        return (
            replace(found, confounders=design.confounders) if found and design.adjusted else found
        )

    def minus(self, other: "Comparison") -> "Comparison":
        coefficients = np.r_[self.coefficients, -other.coefficients]
        return Comparison(np.vstack([self.sides, other.sides]), coefficients, self.subjects)

    @cached_property
    def weights(self) -> np.ndarray:
        return self.coefficients @ self.sides

    @cached_property
    def by_subject(self) -> list[sparse.csr_matrix]:
        """Subjects x samples, for each side."""
        cells = self.subjects, np.arange(self.subjects.size)
        return [sparse.csr_matrix((side, cells)) for side in self.sides]

    @property
    def halves(self) -> np.ndarray:
        """Half the weight of a sample on each side, as in Haldane's correction of odds."""
        return (self.sides**2).sum(axis=1) / 2

    @cached_property
    def leverages(self) -> np.ndarray:
        squares = np.bincount(self.subjects, self.weights**2)
        return squares / squares.sum()

    @property
    def df(self) -> float:
        free = 1 - self._undone.shape[0] / np.count_nonzero(self.leverages)
        return max(free / (self.leverages @ self.leverages) - 1, 1)

    @cached_property
    def _undone(self) -> sparse.csr_matrix:
        """Orthonormal rows over the subjects: the shifts that weighing afresh would undo.

        The weights balance the confounders in any set of subjects. Left in, a large difference
        between batches would widen every interval, although it cannot move the size.
        """
        count, size = self.leverages.size, self.subjects.size
        if self.confounders is None:
            return sparse.csr_matrix((0, count))
        weights = self.weights / np.abs(self.weights).max()
        by_cell = sparse.csr_matrix((weights, (self.confounders.cells, self.subjects)))
        lengths = np.sqrt(by_cell.power(2).sum(axis=1).A1)
        by_cell = sparse.diags(1 / lengths[lengths > 1e-6]) @ by_cell[lengths > 1e-6]
        by_subject = sparse.csr_matrix((weights, (self.subjects, np.arange(size))))
        columns = by_subject @ self.confounders.columns
        columns = orthonormal_basis(columns - by_cell.T @ (by_cell @ columns))
        rows = sparse.vstack([by_cell, sparse.csr_matrix(columns.T)], "csr")
        return rows if rows.shape[0] + 1 < np.count_nonzero(self.leverages) else rows[:0]

    def errors(self, shifts: np.ndarray | sparse.spmatrix) -> np.ndarray:
        """The jackknife's, from subjects x features: the shift that leaving each out makes."""
        count = max(int(np.count_nonzero(self.leverages)), 2)
        left = _column_squares(shifts) - _column_squares(self._undone @ shifts)
        return np.sqrt(left.clip(0) * (count - 1) / (count - self._undone.shape[0]))


def _column_squares(values: np.ndarray | sparse.spmatrix) -> np.ndarray:
    if sparse.issparse(values):
        return sparse.csr_matrix(values).power(2).sum(axis=0).A1
    return np.einsum("ij,ij->j", values, values)


def median_quotients(proportions: sparse.csr_matrix) -> np.ndarray:
    """How many times its usual proportion the median feature has, of those that a sample holds."""
    logs = proportions.copy()
    logs.data = np.log(logs.data)
    usual = np.asarray(logs.sum(axis=0)).ravel() / logs.getnnz(axis=0)
    quotients = np.split(logs.data - usual[logs.indices], logs.indptr[1:-1])
    return np.exp([np.median(own) if own.size else 0 for own in quotients])


def odds_ratios(values: sparse.csr_matrix, comparison: Comparison) -> Estimates:
    """Log2 odds ratios of presence, for the features that are in some samples and not in others."""
    presence = values.sign()
    found = _of_sums(presence, comparison, lambda k, n, half: (k + half) / (n - k + half))
    shares = comparison.sides @ presence
    never, always = shares < 1e-12, shares > 1 - 1e-12
    # Subjects that all agree show no spread. Woolf's variance for half a sample stands in.
    unseen = 2 / np.log(2) ** 2 * comparison.coefficients**2 @ (never | always)
    found = Estimates(found.effects, np.sqrt(found.errors**2 + unseen), found.df)
    return found.only(~never.all(axis=0) & ~always.all(axis=0))


def changes_of_means(values: sparse.csr_matrix, comparison: Comparison) -> Estimates:
    """Log2 ratios of plain means, zeros and all. Only these stay true down to single reads."""
    carriers = values.getnnz(axis=0)
    in_sightings = values @ sparse.diags(carriers / values.sum(axis=0).A1)
    padding = comparison.halves.max()
    return _of_sums(in_sightings, comparison, lambda k, n, _: k / np.maximum(n, 1e-12) + padding)


def _of_sums(
    values: sparse.csr_matrix,
    comparison: Comparison,
    summary: Callable[[np.ndarray, np.ndarray, float], np.ndarray],
) -> Estimates:
    """Of the log2 of a `summary` of each side's weighted sum, its weight and its half sample."""
    n_subjects, count = comparison.leverages.size, values.shape[1]
    parts = []
    for side in comparison.by_subject:
        weights = side.sum(axis=1).A
        members = np.flatnonzero(weights)
        parts.append((members, weights[members], (side[members] @ values).tocsc()))
    effects, errors = np.zeros((2, count))
    for block in progress(blocks(count, VALUES_PER_BLOCK // n_subjects), "Intervals"):
        shifts = np.zeros((n_subjects, effects[block].size))
        for (members, weights, by_subject), coefficient, half in zip(
            parts, comparison.coefficients, comparison.halves, strict=True
        ):
            own = by_subject[:, block].toarray()
            total = own.sum(axis=0)
            whole = np.log2(summary(total, np.ones(1), half))
            effects[block] += coefficient * whole
            without = np.log2(summary(total - own, 1 - weights, half))
            shifts[members] += coefficient * (without - whole)
        errors[block] = comparison.errors(shifts)
    return Estimates(effects, errors, comparison.df)


def folds_where_present(values: sparse.csr_matrix, comparison: Comparison) -> Estimates:
    """Log2 ratios of geometric means among the samples that hold each feature."""
    count, presence = values.shape[1], values.sign()
    logs = sparse.csr_matrix((np.log2(values.data), values.indices, values.indptr), values.shape)
    effects, enough, carriers = np.zeros(count), np.ones(count, dtype=bool), []
    shifts = sparse.csr_matrix((comparison.leverages.size, count))
    for side, by_subject, coefficient in zip(
        comparison.sides, comparison.by_subject, comparison.coefficients, strict=True
    ):
        held = by_subject @ presence
        totals = np.maximum(side @ presence, 1e-300)
        means = side @ logs / totals
        effects += coefficient * means
        carriers.append(held.getnnz(axis=0))
        enough &= ((side > 0) @ presence >= FEWEST_CARRIERS) & (carriers[-1] > 1)
        # Only a carrier's absence moves the mean, so the shifts are as sparse as the table.
        deviations = by_subject @ logs - held @ sparse.diags(means)
        held.data = 1 / np.maximum(totals[held.indices] - held.data, 1e-12)
        shifts -= coefficient * deviations.multiply(held)
    df = np.clip(stats.hmean(np.maximum(carriers, 1), axis=0) - 1, 1, comparison.df)
    return Estimates(effects, comparison.errors(shifts), df).only(enough)


def differences(values: sparse.csr_matrix, comparison: Comparison) -> Estimates:
    """Of plain means, for values that are already on a scale where differences serve."""
    shifts = np.zeros((comparison.leverages.size, values.shape[1]))
    for side, by_subject, coefficient in zip(
        comparison.sides, comparison.by_subject, comparison.coefficients, strict=True
    ):
        weights = by_subject.sum(axis=1).A
        deviations = (by_subject @ values).toarray() - weights * (side @ values)
        shifts -= coefficient * deviations / np.maximum(1 - weights, 1e-6)
    return Estimates(comparison.weights @ values, comparison.errors(shifts), comparison.df)
