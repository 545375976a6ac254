"""Allows for items that drift within subjects, as a taxon and a person's weight both can.

Two such items meet in long runs, more often or less often than shuffles within a subject allow.
The order of the samples is not known, but drift shows in how much subjects disagree on an item's
links. A pair of drifting items must then hold from subject to subject. That costs most of the
power of a study with few subjects, and so other pairs are spared it.
"""

import numpy as np
from scipy.special import chdtrc, stdtr

from q2_patterns.design.codes import averaging, members
from q2_patterns.design.significance import HINT
from q2_patterns.runtime.work import blocks
from q2_rulemine.algorithms.items import HELD, UNKNOWN

# An item's drift is judged by its links with so many items. More would only take longer.
PROBES = 100
VALUES_AT_ONCE = 2_000_000


class DriftTest:
    """Sets the items (rows of states) against others, within `strata` that lie inside subjects."""

    def __init__(self, items: np.ndarray, subjects: np.ndarray, strata: np.ndarray) -> None:
        self._strata, self._subjects = strata, subjects
        self._series = [
            rows for rows in members(subjects) if np.unique(strata[rows]).size < rows.size
        ]
        self._items = self._centered(items)
        self._probes = self._items[:: len(items) // PROBES + 1]
        self._drifts = self._drifting(self._items)

    def __call__(self, antecedents: np.ndarray, rows: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Each pair's p-value by a t-test over subjects; zero unless both of its sides drift."""
        p_values, left = np.zeros(rows.size), self._centered(antecedents)
        if not self._drifts[items].any():
            return p_values
        tested = np.flatnonzero(self._drifting(left)[rows] & self._drifts[items])
        summing = averaging(self._subjects).sign()
        for some in blocks(tested.size, VALUES_AT_ONCE // self._subjects.size):
            pairs = tested[some]
            excess = (summing @ (left[rows[pairs]] * self._items[items[pairs]]).T).round(9)
            count, total = np.count_nonzero(excess, axis=0), excess.sum(axis=0)
            freedom = np.maximum(count - 1, 1)
            scatter = np.maximum(count * (excess**2).sum(axis=0) - total**2, 1e-12)
            by_t = stdtr(freedom, -total * np.sqrt(freedom / scatter))
            # That all subjects agree has this chance, however closely they do.
            p_values[pairs] = np.maximum(by_t, 0.5**count)
        return p_values

    def _centered(self, states: np.ndarray) -> np.ndarray:
        """Each state less its stratum's mean, and zero where it is unknown."""
        held, known, means = (states == HELD).T, (states != UNKNOWN).T, averaging(self._strata)
        expected = (means @ held) / np.maximum(means @ known, 1e-12)
        return ((held - expected[self._strata]) * known).T

    def _drifting(self, items: np.ndarray) -> np.ndarray:
        """Whether subjects disagree on each item's links by more than shuffles would have them."""
        sums = np.zeros((5, len(items), len(self._probes)))
        for rows in self._series:
            own, probes = items[:, rows], self._probes[:, rows]
            excess, freedom = own @ probes.T, rows.size - np.unique(self._strata[rows]).size
            variance = np.outer((own**2).sum(axis=1), (probes**2).sum(axis=1)) / freedom
            sums += [excess, variance, excess**2, excess * variance, variance**2]
        excess, variance, squares, products, squared_variances = sums
        # A link that all subjects share is no disagreement.
        shared = excess / np.maximum(variance, 1e-12)
        observed = (squares - 2 * shared * products + shared**2 * squared_variances).sum(axis=1)
        expected = (variance - squared_variances / np.maximum(variance, 1e-12)).sum(axis=1)
        n_subjects = variance**2 / np.maximum(squared_variances, 1e-12)
        freedom = np.maximum(n_subjects - 1, 0).sum(axis=1)
        return (
            chdtrc(np.maximum(freedom, 1), freedom * observed / np.maximum(expected, 1e-12)) <= HINT
        )
