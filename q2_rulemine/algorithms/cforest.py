"""Conditional inference forests, as `cforest_unbiased` of R's party grows them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from q2_patterns.data.normalization import Matrix
from q2_patterns.design.codes import cross_counts
from q2_patterns.design.design import Design
from q2_patterns.design.weights import UNMATCHED_WEIGHT
from q2_patterns.models.columns import sort_columns
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.work import progress, seeded
from q2_rulemine.algorithms.ctree_kernel import (
    LEAF,
    ConditionalTree,
    ForestTable,
    gather,
    grow,
    leaves,
)
from q2_rulemine.algorithms.settings import IN_BAG, ForestSettings

# A feature in more of the samples is quicker to look up by a node's samples than to walk through.
LOOKED_UP_PREVALENCE = 0.2


@dataclass(frozen=True)
class GrownTree:
    tree: ConditionalTree
    features: np.ndarray  # Those that it splits on, sorted.
    lines: np.ndarray  # For each split, its feature's place among them.

    def values(self, table: ForestTable, rows: np.ndarray) -> np.ndarray:
        """Its features x some samples."""
        return gather(table.columns, table.dense.shape[1], self.features, rows)

    def predict(self, values: np.ndarray) -> np.ndarray:
        """The class shares or the mean in each sample's leaf, from its `values`."""
        return self.tree.means[leaves(self.tree.splits, self.lines, values)]


def forest_table(values: Matrix) -> ForestTable:
    by_feature = sparse.csr_matrix(values.T, dtype=np.float64)
    is_common = by_feature.getnnz(axis=1) > LOOKED_UP_PREVALENCE * values.shape[0]
    common = np.ascontiguousarray(dense(by_feature[is_common].T).T)
    dense_row = np.where(is_common, is_common.cumsum() - 1, -1)
    return ForestTable(sort_columns(values)[:3], common, dense_row)


def target_of(design: Design) -> np.ndarray:
    """What the trees learn: the class, or the number less what the confounders explain of it."""
    if design.numeric and design.adjusted:
        return design.confounders.residuals(design.labels) + design.labels.mean()
    return design.labels


class Grower:
    """Grows trees on subsamples of a table's rows."""

    def __init__(self, table: ForestTable, design: Design, settings: ForestSettings) -> None:
        self._table, self._design, self._settings = table, design, settings
        self.target = target_of(design).astype(np.float64)
        if design.numeric:  # The kernel takes a number as one class whose samples have values.
            self.width, self._classes, self._numbers = (
                1,
                np.zeros(design.size, np.int64),
                self.target,
            )
        else:
            self.width, self._numbers = len(design.class_names), np.empty(0)
            self._classes = design.labels.astype(np.int64)
        degrees = np.maximum(np.arange(self.width + 1), 1)
        self._critical_values = np.maximum(chdtri(degrees, 1 - settings.min_criterion), 1e-12)
        # Drawn class by class, a class's only subject would be in every tree and never predicted.
        commonest = cross_counts(design.subjects, design.groups).argmax(axis=1)
        by_class = settings.balanced and (np.bincount(commonest) != 1).all()
        self._sampler = design if by_class else Design.of(design.size, design.subjects)
        weighted = settings.balanced or design.adjusted
        self.weights = design.weights(by_subject=True) if weighted else np.ones(design.size)

    def _weights_among(self, rows: np.ndarray) -> np.ndarray:
        """By sample, and zero outside `rows`, among which the classes are balanced anew."""
        weights = np.zeros(self._design.size)
        weights[rows] = self.weights[rows]
        if self._design.adjusted:
            weights[rows] = self._design.take(rows).weights(by_subject=True)
        elif self._settings.balanced:  # The same in proportion, and far quicker.
            weights[rows] *= rows.size / np.bincount(self._classes, weights)[self._classes[rows]]
        return weights

    def trees(self, count: int, rng: np.random.Generator) -> Iterator[tuple[GrownTree, np.ndarray]]:
        """Each with the rows that it did not draw."""
        for _ in range(count):
            weights = self._weights_among(self._sampler.subsample(IN_BAG, rng))
            yield self.tree(weights, int(rng.integers(2**32))), np.flatnonzero(weights == 0)

    def tree(self, weights: np.ndarray, seed: int) -> GrownTree:
        settings = self._settings
        # Samples with nothing to be compared with must not fill a leaf.
        rows = np.flatnonzero(weights > 100 * UNMATCHED_WEIGHT)
        room = 2 * (rows.size // settings.min_bucket) + 1
        blank = ConditionalTree(
            feature=np.full(room, LEAF),
            threshold=np.zeros(room),
            left=np.zeros(room, np.int64),
            statistic=np.zeros(room),
            sizes=np.zeros(room, np.int64),
            means=np.zeros((room, self.width)),
        )
        n_nodes = grow(
            *self._table,
            (self._classes, self._numbers, weights),
            blank.splits,
            blank.statistic,
            blank.sizes,
            blank.means,
            rows[np.argsort(self._classes[rows], kind="stable")],
            self._critical_values,
            settings.mtry,
            settings.min_split,
            settings.min_bucket,
            seed,
        )
        tree = ConditionalTree(*(array[:n_nodes].copy() for array in blank))
        features = np.unique(tree.feature)[1:]
        return GrownTree(tree, features, features.searchsorted(tree.feature))


def grow_forest(
    values: Matrix, design: Design, settings: ForestSettings, seed: int
) -> list[GrownTree]:
    trees = Grower(forest_table(values), design, settings).trees(settings.n_trees, seeded(seed))
    return [grown for grown, _ in progress(trees)]


def predict(trees: Sequence[GrownTree], values: Matrix) -> np.ndarray:
    """The mean over the trees: samples x classes, or one column for a number."""
    table, rows = forest_table(values), np.arange(values.shape[0])
    total = np.zeros((rows.size, trees[0].tree.means.shape[1]))
    for grown in progress(trees):
        total += grown.predict(grown.values(table, rows))
    return total / len(trees)
