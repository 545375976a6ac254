"""Breiman's random forest, for classes or a number, kept as plain arrays."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import Matrix
from q2_patterns.design.design import Design
from q2_patterns.models.columns import SortedColumns, round_between, sort_columns
from q2_patterns.runtime.memory import DENSE_PREVALENCE, dense
from q2_patterns.runtime.stored import require_finite, stored
from q2_patterns.runtime.work import blocks, parallel_map, seeded

LEAF = -1
TREES_PER_TASK = 20
VALUES_AT_ONCE = 4_000_000
# Breiman's advice for a number: smaller nodes would only fit its noise.
SMALLEST_NUMERIC_SPLIT = 5


@stored
@dataclass(frozen=True)
class Forest:
    """All trees' nodes in flat arrays. A sample goes right if its value exceeds the threshold."""

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    shares: np.ndarray  # Nodes x classes: each one's weighted share. For a number, its mean.
    importance: np.ndarray  # By column: the mean fall in impurity, summing to 1.
    # Each class's mean vote. Weights hardly move the votes of full trees, so without dividing by
    # this a forest calls most samples its largest class.
    usual_votes: np.ndarray | None = None

    def __post_init__(self) -> None:
        size = len(self.feature)
        if any(len(part) != size for part in (self.threshold, self.left, self.right, self.shares)):
            raise ValueError("The forest's arrays differ in length.")
        splits = np.flatnonzero(self.feature != LEAF)
        children = np.stack([self.left[splits], self.right[splits]])
        # Children that always lie further on are what makes every walk end.
        is_stray = ((children <= splits) | (children >= size)).any() or self.feature.min() < LEAF
        if is_stray or self.roots.min() < 0 or self.roots.max() >= size:
            raise ValueError("The forest's nodes do not form trees.")
        require_finite("forest", self.threshold, self.shares)

    def votes(self, values: Matrix, max_depth: int | None = None) -> np.ndarray:
        """Samples x trees x classes, from the trees cut at `max_depth`.

        Parameters
        ----------
        values
            Samples x features.
        max_depth
            By default the trees are whole.

        Returns
        -------
        np.ndarray
        """
        from q2_patterns.models.tree_kernel import walk_trees

        values = dense(values.astype(np.float32))  # As they were when the trees were grown.
        if values.shape[1] <= self.feature.max():
            raise ValueError("The forest asks for a column that the values lack.")
        nodes = np.empty((self.roots.size, len(values)), np.int32)
        trees = self.roots, self.feature, self.threshold, self.left, self.right
        walk_trees(*trees, np.ascontiguousarray(values), max_depth or -1, nodes)
        return self.shares.take(nodes.T, axis=0)

    def mean_votes(self, values: Matrix) -> np.ndarray:
        """Samples x classes, or one column for a number.

        Parameters
        ----------
        values
            Samples x features.

        Returns
        -------
        np.ndarray
        """
        width = max(values.shape[1], self.roots.size * self.shares.shape[1])
        parts = blocks(values.shape[0], VALUES_AT_ONCE // width)
        return np.vstack([self.votes(values[rows]).mean(axis=1) for rows in parts])

    def predict(self, data: Matrix) -> np.ndarray:
        """The mean vote of the trees.

        Parameters
        ----------
        data
            Samples x features.

        Returns
        -------
        np.ndarray
            Each class's probability, or a number, for each sample.
        """
        votes = self.mean_votes(data)
        if votes.shape[1] == 1:
            return votes[:, 0]
        if self.usual_votes is not None:
            votes /= self.usual_votes
        return votes / votes.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class RandomForest:
    """The learner. It takes the values as they are, dense or sparse: normalise them first.

    Parameters
    ----------
    n_trees, max_depth, n_jobs, fewest_subjects, most_drawn
        As in `grow_forest`.
    """

    n_trees: int = 100
    max_depth: int | None = None
    n_jobs: int | str = 1
    fewest_subjects: int = 1
    most_drawn: int | None = None

    def grow(
        self,
        data: Matrix,
        design: Design,
        weights: np.ndarray,
        seed: int,
        columns: SortedColumns | None = None,
    ) -> Forest:
        """With the caller's weights, and votes that are taken as they fall.

        Parameters
        ----------
        data, design, weights
            Of the training samples.
        seed
            Of the samples and features that trees draw.
        columns
            The sorted `data`, if the caller has them.

        Returns
        -------
        Forest
        """
        return grow_forest(
            data,
            design.labels,
            weights,
            n_trees=self.n_trees,
            max_depth=self.max_depth,
            seed=seed,
            n_jobs=self.n_jobs,
            subjects=design.subjects,
            fewest_subjects=self.fewest_subjects,
            most_drawn=self.most_drawn,
            columns=columns,
        )

    def fit(
        self, data: Matrix, design: Design, seed: int, columns: SortedColumns | None = None
    ) -> Forest:
        """With calls that weigh the classes equally.

        Parameters
        ----------
        data, design
            Of the training samples.
        seed
            Of the samples and features that trees draw.
        columns
            The sorted `data`, if the caller has them.

        Returns
        -------
        Forest
        """
        forest = self.grow(data, design, design.weights(), seed, columns)
        if design.numeric:
            return forest
        unseen = len(design.class_names) - forest.shares.shape[1]
        forest = replace(forest, shares=np.pad(forest.shares, [(0, 0), (0, unseen)]))
        if self.max_depth is None and self.fewest_subjects == 1:
            usual = np.bincount(design.labels, minlength=len(design.class_names)) / design.size
        else:
            usual = forest.mean_votes(data).mean(axis=0)
        return replace(forest, usual_votes=np.where(usual > 0, usual, 1))


def grow_forest(
    values: Matrix,
    outcome: np.ndarray,
    weights: np.ndarray,
    *,
    n_trees: int,
    max_depth: int | None,
    seed: int,
    n_jobs: int | str = 1,
    subjects: np.ndarray | None = None,
    fewest_subjects: int = 1,
    most_drawn: int | None = None,
    columns: SortedColumns | None = None,
) -> Forest:
    """Grows each tree on a bootstrap of the samples.

    A split tries the root of the number of columns, or three times as many for a number. The
    first trees of a forest are a smaller forest, and the top of a tree is a shallower tree.

    Parameters
    ----------
    values
        Samples x columns.
    outcome, weights
        For each sample: its class code (an integer) or number (a float), and its weight.
    n_trees, max_depth
        A depth of None is unlimited.
    seed, n_jobs
        One seed gives one forest, whatever the number of threads.
    subjects, fewest_subjects
        Each sample's subject as a code, and how many a leaf must hold. A leaf of one describes
        that person, so a forest that is stored needs more.
    most_drawn
        The size of a tree's bootstrap, if there are more samples than this.
    columns
        `values` in order, if the caller has sorted them already.

    Returns
    -------
    Forest
    """
    from q2_patterns.models.tree_kernel import MODULUS, grow_tree

    is_number = outcome.dtype.kind == "f"
    n_samples, n_features = values.shape
    columns = columns or sort_columns(sparse.csr_matrix(values, dtype=np.float32))
    columns = columns._replace(values=columns.values.astype(np.float32).astype(np.float64))
    center = outcome.mean() if is_number else 0.0
    slots = np.zeros(n_samples, np.int64) if is_number else outcome.astype(np.int64)
    targets = outcome - center if is_number else np.ones(n_samples)
    # A tree that grows until its leaves are pure all but ignores weights. So within a class they
    # set the chance of being drawn, and only the classes' own weights are left to the splits.
    class_weights = (np.bincount(slots, weights) / np.bincount(slots).clip(min=1))[slots]
    chances = np.cumsum(weights / class_weights)[:-1] / n_samples
    n_slots, n_tried = slots.max() + 1, math.isqrt(n_features)
    n_tried = max(1, min(3 * n_tried, n_features // 3)) if is_number else n_tried
    limits = n_tried, max_depth or -1, SMALLEST_NUMERIC_SPLIT if is_number else 2, fewest_subjects
    subjects = np.arange(n_samples) if subjects is None else subjects.astype(np.int64)
    table = (*columns[:3], *_places(columns, n_samples), slots, targets, subjects)

    n_drawn = min(n_samples, most_drawn or n_samples)

    def grow(trees: slice) -> list[tuple[np.ndarray, ...]]:
        rng, grown = seeded(seed, "trees", trees.start), []
        for _ in range(trees.start, trees.stop):
            drawn = np.bincount(chances.searchsorted(rng.random(n_drawn)), minlength=n_samples)
            members, state = np.flatnonzero(drawn), int(rng.integers(1, MODULUS))
            room = 2 * members.size
            feature, left = np.full((2, room), LEAF, np.int32)
            gaps, gains = np.zeros((room, 2)), np.zeros(room)
            nodes = feature, gaps, left, np.empty((room, n_slots)), gains
            size = grow_tree(*table, class_weights * drawn, members, (state, *limits), *nodes)
            gains /= gains.sum() or 1
            grown.append(tuple(part[:size].copy() for part in nodes))
        return grown

    batches = blocks(n_trees, min(TREES_PER_TASK, 40_000 // n_samples))
    trees = [
        tree for batch in parallel_map(grow, batches, n_jobs, "Growing trees") for tree in batch
    ]
    feature, gaps, left, shares, gains = map(np.concatenate, zip(*trees, strict=True))
    sizes = [len(tree[0]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int32)
    splits, threshold = feature != LEAF, np.zeros(feature.size)
    threshold[splits] = round_between(*gaps[splits].T)
    left[splits] += np.repeat(roots, sizes)[splits]
    importance = np.bincount(feature[splits], gains[splits].clip(min=0), n_features)
    importance = importance / (importance.sum() or 1.0)
    return Forest(roots, feature, threshold, left, left + splits, shares + center, importance)


def _places(columns: SortedColumns, n_samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's place in each common column, from 1 (0 if it has none); each column's row."""
    from q2_patterns.models.tree_kernel import fill_places

    is_common = np.diff(columns.starts) > DENSE_PREVALENCE * n_samples
    row_of = np.where(is_common, is_common.cumsum() - 1, -1)
    places = np.zeros((is_common.sum(), n_samples), np.int32)
    fill_places(columns.starts, columns.rows, row_of, places)
    return places, row_of
