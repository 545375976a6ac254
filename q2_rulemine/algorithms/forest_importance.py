"""What one tree loses on its out-of-bag samples when a feature is disturbed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr

from q2_rulemine.algorithms.cforest import GrownTree
from q2_rulemine.algorithms.ctree_kernel import LEAF, ForestTable, extra_losses
from q2_rulemine.algorithms.settings import MARGINAL

# How surely (1 - p) another feature must be related to be conditioned on, as in party and
# permimp.
DEFAULT_THRESHOLDS = {"conditional": 0.2, "permimp": 0.95}


@dataclass(frozen=True)
class Disturber:
    table: ForestTable
    target: np.ndarray
    numeric: bool
    weights: np.ndarray
    method: str
    threshold: float | None

    def losses(
        self, grown: GrownTree, rows: np.ndarray, values: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The rise in the error rate, or the mean squared error, for each of the tree's features.

        `values` are theirs in the out-of-bag `rows`.
        """
        if not grown.features.size or not rows.size:
            return np.zeros(grown.features.size)
        tree, weights = grown.tree, self.weights[rows]
        return extra_losses(
            tree.splits,
            tree.sizes,
            grown.lines,
            tree.means[:, 0].copy() if self.numeric else 1.0 * tree.means.round(12).argmax(axis=1),
            values,
            self._disturbed(grown, values, rng),
            self.target[rows],
            weights / weights.sum(),
            np.inf if self.numeric else 1.0,
            int(rng.integers(2**32)),
        )

    def _disturbed(
        self, grown: GrownTree, values: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        if self.method == MARGINAL:
            return np.full(values.shape, np.nan)
        bins = _bins(grown, values)
        sureness = _binned(bins) if self.method == "permimp" else _correlated(self.table, grown)
        threshold = DEFAULT_THRESHOLDS[self.method] if self.threshold is None else self.threshold
        related = sureness > threshold
        np.fill_diagonal(related, False)
        return permute_within_cells(values, bins, related, rng)


def _bins(grown: GrownTree, values: np.ndarray) -> np.ndarray:
    """Each value's interval among all of the tree's cuts of its feature."""
    splits = np.flatnonzero(grown.tree.feature != LEAF)
    splits = splits[np.argsort(grown.lines[splits])]
    above = values[grown.lines[splits]] > grown.tree.threshold[splits, None]
    firsts = grown.lines[splits].searchsorted(np.arange(len(values)))
    return np.add.reduceat(above, firsts, dtype=np.int64)


def _correlated(table: ForestTable, grown: GrownTree) -> np.ndarray:
    """party's test: (n - 1) r^2 over all samples."""
    size = table.dense.shape[1]
    correlations = np.atleast_2d(np.corrcoef(grown.values(table, np.arange(size))))
    return chdtr(1, (size - 1) * correlations**2)


def _binned(bins: np.ndarray) -> np.ndarray:
    """permimp's test: Pearson's chi-square of each pair of features, over their occupied bins."""
    n_features, size = bins.shape
    width = bins.max() + 1
    levels, level_of = np.unique(bins + width * np.arange(n_features)[:, None], return_inverse=True)
    indicators = np.zeros((levels.size, size), np.float32)
    indicators[level_of.reshape(bins.shape), np.arange(size)] = 1
    together = (indicators @ indicators.T).astype(float)
    ratios = together**2 / np.outer(together.diagonal(), together.diagonal())
    firsts = levels.searchsorted(width * np.arange(n_features))
    statistics = size * (np.add.reduceat(np.add.reduceat(ratios, firsts), firsts, axis=1) - 1)
    free = np.bincount(levels // width) - 1
    degrees = np.outer(free, free)
    return np.where(degrees > 0, chdtr(np.maximum(degrees, 1), np.maximum(statistics, 0)), 0)


def permute_within_cells(
    values: np.ndarray, bins: np.ndarray, related: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Shuffles each feature among the samples that share the bins of all its related features."""
    # A random whole-number combination of the bins names a cell, exactly in floating point. Two
    # cells get one name with a chance of 2^-36.
    cells = (related * rng.integers(2**36, size=len(values)).astype(float)) @ bins.astype(float)
    lines = np.arange(len(values))[:, None]
    shuffled = rng.random(values.shape).argsort(axis=1)
    donors = shuffled[lines, cells[lines, shuffled].argsort(axis=1, kind="stable")]
    permuted = np.empty_like(values)
    permuted[lines, cells.argsort(axis=1, kind="stable")] = values[lines, donors]
    return permuted
