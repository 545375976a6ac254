"""Picks the features of a very wide table that are worth growing trees on.

Trees visit each value of the table a thousand times, and this once. A tree can use a feature only
where it splits better than hundreds of others, so one whose best split is poor earns next to no
credit. Shuffled labels are screened anew, and so p-values allow for the choice.
"""

import numpy as np

from q2_patterns.models.columns import SortedColumns
from q2_patterns.runtime.kernels import kernel
from q2_rulemine.algorithms.sorted_table import SortedTable


def best_splitters(training: SortedTable, count: int) -> np.ndarray:
    """The `count` features whose best threshold lowers Gini impurity most, in the table's order."""
    weights, classes = training.design.weights(by_subject=True), training.classes.astype(np.int64)
    purities = np.zeros(training.values.shape[1])
    totals = np.bincount(classes, weights)
    _best_purities(training.columns, classes, weights, totals, np.empty_like(totals), purities)
    # Rounded, so that of equal features the first wins, whatever the order of the sums.
    return np.sort(np.argsort(-purities.round(8), kind="stable")[:count])


@kernel
def _best_purities(
    columns: SortedColumns,
    classes: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    above: np.ndarray,
    purities: np.ndarray,
) -> None:
    """A side's purity is the sum of its classes' squared weights, over its whole weight."""
    whole = all_squares = 0.0
    for total in totals:
        whole, all_squares = whole + total, all_squares + total * total
    for feature in range(purities.size):
        for label in range(above.size):
            above[label] = 0.0
        moved, squares_above, squares_below = 0.0, 0.0, all_squares
        # Going down from the largest value, the zeros are never visited.
        for entry in range(columns.starts[feature + 1] - 1, columns.starts[feature] - 1, -1):
            weight, label = weights[columns.rows[entry]], classes[columns.rows[entry]]
            squares_above += weight * (2 * above[label] + weight)
            squares_below -= weight * (2 * (totals[label] - above[label]) - weight)
            above[label] += weight
            moved += weight
            if columns.levels[entry] == entry and whole - moved > 1e-4 * whole:
                purity = squares_above / moved + squares_below / (whole - moved)
                purities[feature] = max(purities[feature], purity)
