"""Kruskal-Wallis tests of every feature, on a table that stays sparse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from q2_patterns.models.columns import sort_columns
from q2_patterns.runtime.work import blocks, parallel_map
from q2_patterns.stats.resampling import Shuffles


@dataclass(frozen=True)
class Ranks:
    """Mid-ranks, features x samples, counted from that of the zeros, which then need no entry."""

    offsets: sparse.csr_matrix
    means: np.ndarray
    variances: np.ndarray

    def class_means(self, classes: np.ndarray) -> np.ndarray:
        """Features x classes, less each feature's overall mean."""
        members = classes[:, None] == np.unique(classes)
        return self.offsets @ (members / members.sum(axis=0)) - self.means[:, None]

    def statistics(self, classes: np.ndarray) -> np.ndarray:
        """H, corrected for ties; 0 for a constant feature."""
        between = self.class_means(classes) ** 2 @ np.unique(classes, return_counts=True)[1]
        return between / np.where(self.variances > 0, self.variances, np.inf)

    def highest_class(self, classes: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """The name of each feature's class of highest mean rank; empty for a constant feature."""
        highest = np.array(names, dtype=object)[self.class_means(classes).argmax(axis=1)]
        return np.where(self.variances > 0, highest, "")


def rank_features(values: sparse.spmatrix) -> Ranks:
    starts, rows, _, levels = sort_columns(values)
    n_samples, n_features = values.shape
    lengths = np.diff(starts)
    features = np.repeat(np.arange(n_features), lengths)
    offsets = levels - starts[features] + (np.bincount(levels)[levels] + n_samples) / 2
    offsets -= lengths[features] / 2
    means = np.bincount(features, offsets, n_features) / n_samples
    squares = np.bincount(features, (offsets - means[features]) ** 2, n_features)
    variances = (squares + (n_samples - lengths) * means**2) / max(n_samples - 1, 1)
    matrix = sparse.csr_matrix((offsets, rows.astype(np.int64), starts), (n_features, n_samples))
    return Ranks(matrix, means, variances)


def chi_square_p(statistics: np.ndarray, classes: np.ndarray) -> np.ndarray:
    return chdtrc(max(np.unique(classes).size - 1, 1), statistics)


def shuffled_p(
    ranks: Ranks, classes: np.ndarray, shuffles: Shuffles, n_jobs: int | str
) -> np.ndarray:
    observed = ranks.statistics(classes) * (1 - 1e-9) - 1e-12

    def reached(some: slice) -> np.ndarray:
        return np.sum([ranks.statistics(labels) >= observed for labels in shuffles.labels[some]], 0)

    count = len(shuffles.labels)
    total = np.sum(parallel_map(reached, blocks(count, 20), n_jobs, "Shuffles"), axis=0)
    return total / count if shuffles.exact else (total + 1) / (count + 1)
