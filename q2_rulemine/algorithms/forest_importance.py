"""What one tree loses on its out-of-bag samples when a feature is disturbed."""

import numpy as np
from scipy.special import chdtr

from q2_rulemine.algorithms.cforest import GrownTree
from q2_rulemine.algorithms.ctree_kernel import LEAF, ForestTable, extra_errors

# How surely (1 - p) another feature must be related to be conditioned on.
DEFAULT_THRESHOLDS = {"conditional": 0.2, "permimp": 0.95}


def tree_importance(
    table: ForestTable,
    grown: GrownTree,
    values: np.ndarray,
    method: str,
    threshold: float | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """The rise in the error rate for each of the tree's features, whose `values` are given."""
    if not grown.features.size:
        return np.zeros(0)
    if method == "marginal":
        disturbed = np.full(values.shape, np.nan)
    else:
        bins = _bins(grown, values)
        sureness = _binned(bins) if method == "permimp" else _correlated(table, grown)
        related = sureness > (DEFAULT_THRESHOLDS[method] if threshold is None else threshold)
        np.fill_diagonal(related, False)
        disturbed = permute_within_cells(values, bins, related, rng)
    counts, classes = grown.tree.counts, table.classes[grown.out_of_bag]
    wrong = (counts.argmax(axis=1)[:, None] != np.arange(counts.shape[1])).astype(np.int64)
    seed = int(rng.integers(2**32))
    tree = grown.tree.splits, counts.sum(axis=1), grown.lines
    extra = extra_errors(*tree, values, wrong, classes, disturbed, seed)
    return extra / classes.size


def _bins(grown: GrownTree, values: np.ndarray) -> np.ndarray:
    """Each value's interval among all of the tree's cuts of its feature."""
    splits = np.flatnonzero(grown.tree.feature != LEAF)
    splits = splits[np.argsort(grown.lines[splits])]
    above = values[grown.lines[splits]] > grown.tree.threshold[splits, None]
    firsts = grown.lines[splits].searchsorted(np.arange(len(values)))
    return np.add.reduceat(above, firsts, dtype=np.int64)


def _correlated(table: ForestTable, grown: GrownTree) -> np.ndarray:
    """party's test: (n - 1) r^2 over all samples."""
    size = table.classes.size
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
