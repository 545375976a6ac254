"""Conditional inference forests, as `cforest_unbiased` of R's party grows them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from q2_patterns.models.columns import sort_columns
from q2_patterns.runtime.memory import dense
from q2_patterns.stats.resampling import subject_codes
from q2_rulemine.algorithms.ctree_kernel import (
    LEAF,
    ConditionalTree,
    ForestTable,
    gather,
    grow,
    leaves,
)

IN_BAG = 0.632
DENSE_PREVALENCE = 0.2


@dataclass(frozen=True)
class ForestSettings:
    n_trees: int
    mtry: int
    min_split: int = 20
    min_bucket: int = 7
    min_criterion: float = 0.0


@dataclass(frozen=True)
class GrownTree:
    tree: ConditionalTree
    features: np.ndarray  # Those that it splits on, sorted.
    lines: np.ndarray  # For each split, its feature's place among them.
    out_of_bag: np.ndarray

    def values(self, table: ForestTable, rows: np.ndarray) -> np.ndarray:
        """Its features x some samples."""
        return gather(table.columns, table.classes.size, self.features, rows)

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """The class shares in each sample's leaf, from its `values`."""
        counts = self.tree.counts[leaves(self.tree.splits, self.lines, values)]
        return counts / counts.sum(axis=1, keepdims=True)


def forest_table(values: np.ndarray | sparse.spmatrix, classes: np.ndarray) -> ForestTable:
    by_feature = sparse.csr_matrix(values.T, dtype=np.float64)
    is_common = by_feature.getnnz(axis=1) > DENSE_PREVALENCE * classes.size
    common = np.ascontiguousarray(dense(by_feature[is_common].T).T)
    dense_row = np.where(is_common, is_common.cumsum() - 1, -1)
    return ForestTable(sort_columns(values)[:3], common, dense_row, classes.astype(np.int64))


class Grower:
    """Grows trees on subsamples of the `training` rows, keeping subjects whole."""

    def __init__(
        self,
        table: ForestTable,
        settings: ForestSettings,
        training: np.ndarray,
        subjects: np.ndarray | None,
    ) -> None:
        self._table, self._settings = table, settings
        self._rows = training[np.argsort(table.classes[training], kind="stable")]
        own = None if subjects is None else subjects[self._rows]
        self._units = subject_codes(own, training.size)
        self._n_classes = int(table.classes.max()) + 1
        degrees = np.maximum(np.arange(self._n_classes + 1) - 1, 1)
        self._critical_values = np.maximum(chdtri(degrees, 1 - settings.min_criterion), 1e-12)

    def trees(self, count: int, rng: np.random.Generator) -> Iterator[GrownTree]:
        n_units = int(self._units.max()) + 1
        # At least one subject stays out, or there would be nothing to score.
        drawn = np.arange(n_units) < max(1, min(math.ceil(IN_BAG * n_units), n_units - 1))
        for _ in range(count):
            in_bag = rng.permutation(drawn)[self._units]
            yield self.tree(self._rows[in_bag], self._rows[~in_bag], int(rng.integers(2**32)))

    def tree(self, in_bag: np.ndarray, out_of_bag: np.ndarray, seed: int) -> GrownTree:
        """`in_bag` must be sorted by class."""
        settings = self._settings
        room = 2 * (in_bag.size // settings.min_bucket) + 1
        blank = ConditionalTree(
            feature=np.full(room, LEAF),
            threshold=np.zeros(room),
            statistic=np.zeros(room),
            left=np.zeros(room, np.int64),
            counts=np.zeros((room, self._n_classes), np.int64),
        )
        limits = settings.mtry, settings.min_split, settings.min_bucket
        to_fill = blank.splits, blank.statistic, blank.counts
        n_nodes = grow(*self._table, *to_fill, in_bag.copy(), self._critical_values, *limits, seed)
        tree = ConditionalTree(*(array[:n_nodes] for array in blank))
        features = np.unique(tree.feature)[1:]
        return GrownTree(tree, features, features.searchsorted(tree.feature), out_of_bag)


def predict(table: ForestTable, trees: Iterator[GrownTree], rows: np.ndarray) -> np.ndarray:
    """Class probabilities, summed over the trees."""
    return np.sum([grown.probabilities(grown.values(table, rows)) for grown in trees], 0)
