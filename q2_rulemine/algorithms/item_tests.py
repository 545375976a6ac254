"""Tests whether two items go together for any reason but their subjects and confounders."""

import numpy as np
from scipy.special import expit, gammaincc, gammaln

from q2_patterns.design.codes import crossed
from q2_patterns.design.confounders import Adjustment
from q2_patterns.design.design import Design
from q2_patterns.design.strata import cut_strata
from q2_patterns.runtime.work import blocks, progress
from q2_rulemine.algorithms.drift import DriftTest
from q2_rulemine.algorithms.exact_tests import within_strata
from q2_rulemine.algorithms.items import HELD, UNKNOWN

# A pair's exact test takes at most the square of the samples in steps.
STEPS_PER_CALL = 10**9
LOGISTIC_STEPS = 25


class ConditionalTest:
    """A pair's p-value is the highest of up to four.

    Only a long series can be cut by time: an infant has one sample at each age. So a pair must hold
    within subjects, and among samples that are alike in the confounders, by two exact tests. It
    must also survive a regression on both at once, whose own tail is only approximate, and
    `DriftTest`.
    """

    def __init__(self, items: np.ndarray, design: Design) -> None:
        cells, columns = design.confounders.cells, design.confounders.smooth_columns
        alike = _cut(cells, columns)
        repeated = np.bincount(design.subjects)[design.subjects] > 1
        self._within_subjects = bool(repeated.any())
        # Subjects with one sample each are independent, and are compared with one another.
        own = crossed(np.where(repeated, design.subjects, -1 - alike))
        partitions = [_cut(own, columns)]
        if design.adjusted and self._within_subjects:
            partitions.append(alike)
        self._exact = [_StratifiedTest(items, strata) for strata in partitions]
        self._drift = DriftTest(items, design.subjects, partitions[0]) if repeated.any() else None
        self._regression = None
        if design.adjusted:
            by_cell = cells[:, None] == np.unique(cells)[1:]
            subjects = crossed(np.where(repeated, design.subjects, -1))
            both = Adjustment(subjects, np.hstack([by_cell, columns]))
            self._regression = _RegressionTest(
                items, both if self._within_subjects else design.confounders
            )

    def measures(
        self,
        antecedents: np.ndarray,
        items: np.ndarray,
        rows: np.ndarray,
        columns: np.ndarray,
        max_p: float,
    ) -> dict[str, np.ndarray]:
        """Of `antecedents[rows]` with `items[columns]`. Past `max_p`, a p-value may be too low."""
        first, *others = self._exact
        p_values, lifts = first(antecedents, rows, items[columns]).T
        if self._regression is not None:
            p_values = np.maximum(p_values, self._regression(antecedents, items, (rows, columns)))
        if self._drift is not None:
            left = p_values <= max_p
            found = self._drift(antecedents, rows[left], items[columns[left]])
            p_values[left] = np.maximum(p_values[left], found)
        for test in others:
            left = p_values <= max_p
            found = test(antecedents, rows[left], items[columns[left]])[:, 0]
            p_values[left] = np.maximum(p_values[left], found)
        lift = "lift_within_subjects" if self._within_subjects else "adjusted_lift"
        return {"p_value": p_values, lift: lifts}


def _cut(cells: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """With no outcome to predict, strata are alike in the confounders themselves."""
    return cut_strata(Adjustment(cells, columns), columns) if columns.size else cells


class _StratifiedTest:
    def __init__(self, items: np.ndarray, strata: np.ndarray) -> None:
        self._order = strata.argsort(kind="stable")
        self._items = items.take(self._order, axis=1)
        self._starts = np.r_[0, np.bincount(strata).cumsum()]
        self._log_factorials = gammaln(np.arange(strata.size + 1) + 1)

    def __call__(self, antecedents: np.ndarray, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Each pair's p-value and lift."""
        sides = antecedents.take(self._order, axis=1), self._items
        calls = blocks(max(rows.size, 1), STEPS_PER_CALL // self._order.size**2)
        return np.vstack(
            [
                within_strata(*sides, rows[some], items[some], self._starts, self._log_factorials)
                for some in progress(calls)
            ]
        )


class _RegressionTest:
    """The Cochran-Mantel-Haenszel test, with each sample's chance of an item from a model."""

    def __init__(self, items: np.ndarray, model: Adjustment) -> None:
        self._model = model
        self._moments = self._fitted(items)

    def _fitted(self, states: np.ndarray) -> np.ndarray:
        """The residuals (items x samples), and the variance and third moment of each."""
        held, known = (states == HELD).T, (states != UNKNOWN).T
        chances = self._chances(held, known)
        variances = chances * (1 - chances)
        moments = np.stack([held - chances, variances, variances * (1 - 2 * chances)]) * known
        return moments.transpose(0, 2, 1)

    def _chances(self, held: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The logistic fit of all items at once, by steps that share one linear model.

        A linear fit would leave the same floor and ceiling in any two items that follow both the
        subject and time, and so link them.
        """
        odds = earlier = np.zeros(held.shape)
        for step in progress(range(LOGISTIC_STEPS)):
            ahead = odds + step / (step + 3) * (odds - earlier)  # Nesterov's momentum
            errors = (held - expit(ahead)) * known
            # The logistic curve is nowhere steeper than a quarter, so this never overshoots.
            earlier, odds = odds, ahead + 4 * (errors - self._model.residuals(errors))
        return expit(odds)

    def __call__(
        self, antecedents: np.ndarray, items: np.ndarray, pairs: tuple[np.ndarray, np.ndarray]
    ) -> np.ndarray:
        """One-sided p-values of `pairs`, which index the antecedents and the items."""
        some = items if items.size < self._moments.shape[1] else slice(None)
        products = zip(self._fitted(antecedents), self._moments[:, some], strict=True)
        total, variance, third = ((left @ right.T)[pairs] for left, right in products)
        overfitting = antecedents.shape[1] / max(self._model.degrees_of_freedom, 1)
        spread = np.maximum(np.sqrt(overfitting * variance), 1e-6)
        # Two unlikely items that meet by chance make a long tail, which a gamma curve follows.
        shape = 4 / np.maximum(overfitting**2 * third / spread**3, 0.01) ** 2
        return gammaincc(shape, np.maximum(shape + np.sqrt(shape) * total / spread, 0))
