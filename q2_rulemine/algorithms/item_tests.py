"""Tests whether two items go together for any reason but their subjects and confounders."""

import numpy as np
from scipy.special import gammaln, ndtr

from q2_patterns.runtime.work import blocks, progress
from q2_patterns.stats.codes import crossed
from q2_patterns.stats.confounders import Adjustment
from q2_patterns.stats.design import Design
from q2_patterns.stats.strata import cut_strata
from q2_rulemine.algorithms.exact_tests import within_strata
from q2_rulemine.algorithms.items import HELD, UNKNOWN

# A pair's exact test takes at most the square of the samples in steps.
STEPS_PER_CALL = 10**9


class ConditionalTest:
    """A pair's p-value is the highest of up to three.

    Only a long series can be cut by time: an infant has one sample at each age. So a pair must hold
    within subjects, and among samples that are alike in the confounders, by two exact tests. It
    must also survive a regression on both at once, whose own tail is too rough to go by.
    """

    def __init__(self, items: np.ndarray, design: Design) -> None:
        cells, columns = design.confounders.cells, design.confounders.columns
        alike = _cut(cells, columns)
        repeated = np.bincount(design.subjects)[design.subjects] > 1
        self._within_subjects = bool(repeated.any())
        # Subjects with one sample each are independent, and are compared with one another.
        own = crossed(np.where(repeated, design.subjects, -1 - alike))
        partitions = [_cut(own, columns)]
        if design.adjusted and self._within_subjects:
            partitions.append(alike)
        self._exact = [_StratifiedTest(items, strata) for strata in partitions]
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
            p_values = np.maximum(p_values, self._regression(antecedents, items)[rows, columns])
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
    """The Cochran-Mantel-Haenszel test, with each sample's chance of an item from a regression."""

    def __init__(self, items: np.ndarray, model: Adjustment) -> None:
        self._model = model
        self._residuals, self._variances = self._fitted(items)

    def _fitted(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        held, known = (states == HELD).T, (states != UNKNOWN).T
        filled = np.where(known, held, held.sum(axis=0) / known.sum(axis=0))
        residuals = self._model.residuals(filled)
        chances = np.clip(filled - residuals, 0, 1)
        return (residuals * known).T, (chances * (1 - chances) * known).T

    def __call__(self, antecedents: np.ndarray, items: np.ndarray) -> np.ndarray:
        """One-sided p-values, antecedents x items."""
        residuals, variances = self._fitted(antecedents)
        some = items if items.size < len(self._residuals) else slice(None)
        overfitting = antecedents.shape[1] / max(self._model.degrees_of_freedom, 1)
        spread = np.sqrt(overfitting * variances @ self._variances[some].T)
        return ndtr(-(residuals @ self._residuals[some].T) / np.maximum(spread, 1e-6))
