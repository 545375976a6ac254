"""A random forest of scikit-learn's trees, kept as plain arrays that any later release can read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from q2_patterns.results.stored import stored
from q2_patterns.runtime.work import blocks, parallel_map, task_seed

TREES_PER_TASK = 20
LEAF = -1


@stored
@dataclass(frozen=True)
class Forest:
    """All trees' nodes in flat arrays. A sample goes right if its value exceeds the threshold."""

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    shares: np.ndarray  # Nodes x classes: the weighted share of each class.
    importance: np.ndarray  # By column: the mean fall in Gini impurity, summing to 1.

    def __post_init__(self) -> None:
        size = len(self.feature)
        if any(len(part) != size for part in (self.threshold, self.left, self.right, self.shares)):
            raise ValueError("The forest's arrays differ in length.")
        splits = np.flatnonzero(self.feature != LEAF)
        children = np.stack([self.left[splits], self.right[splits]])
        # Children that always lie further on are what makes every walk end.
        if ((children <= splits) | (children >= size)).any() or self.roots.max() >= size:
            raise ValueError("The forest's nodes do not form trees.")

    def votes(self, values: np.ndarray, max_depth: int | None = None) -> np.ndarray:
        """Samples x trees x classes, from the trees cut at `max_depth`."""
        values = np.asarray(values, dtype=np.float32)  # As scikit-learn compares them.
        nodes = np.tile(self.roots, len(values))
        walking = np.flatnonzero(self.feature[nodes] != LEAF)
        depth = 0
        while walking.size and depth != max_depth:
            at = nodes[walking]
            higher = values[walking // self.roots.size, self.feature[at]] > self.threshold[at]
            nodes[walking] = np.where(higher, self.right[at], self.left[at])
            walking = walking[self.feature[nodes[walking]] != LEAF]
            depth += 1
        return self.shares[nodes].reshape(len(values), self.roots.size, -1)

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        parts = blocks(len(values), 2_000_000 // (self.roots.size * self.shares.shape[1]))
        return np.vstack([self.votes(values[rows]).mean(axis=1) for rows in parts])


class _Tree(DecisionTreeClassifier):
    def _validate_params(self) -> None:
        """QIIME 2 has checked them, and doing so again takes a fifth of a small tree's time."""


def grow_forest(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    *,
    n_trees: int,
    max_depth: int | None,
    seed: int,
    n_jobs: int | str = 1,
) -> Forest:
    """Gini, bootstrap, and the root of the number of columns tried at each split."""
    values = np.asfortranarray(values, dtype=np.float32)

    def grow_tree(tree_seed: int, state: np.random.RandomState) -> Any:
        state.seed(tree_seed)
        drawn = np.bincount(state.randint(0, classes.size, classes.size), minlength=classes.size)
        state.seed(tree_seed)
        tree = _Tree(max_depth=max_depth, max_features="sqrt", random_state=state)
        return tree.fit(values, classes, weights * drawn, check_input=False).tree_

    def grow(trees: slice) -> list[Any]:
        # `RandomForestClassifier` spends as long on cloning small trees and making their
        # generators as on growing them, and holds up the other threads meanwhile.
        state = np.random.RandomState(task_seed(seed, trees.start))
        tree_seeds = [state.randint(2**31 - 1) for _ in range(trees.start, trees.stop)]
        return [grow_tree(tree_seed, state) for tree_seed in tree_seeds]

    size = min(TREES_PER_TASK, 40_000 // len(values))
    grown = parallel_map(grow, blocks(n_trees, size), n_jobs, "Growing trees")
    return flatten([tree for part in grown for tree in part])


def flatten(trees: Sequence[Any]) -> Forest:
    """From the `tree_` of each of scikit-learn's fitted trees."""
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(tree, name) for tree in trees])

    is_leaf = joined("children_left") < 0
    left, right = (
        np.where(is_leaf, LEAF, joined(side) + np.repeat(roots, sizes)).astype(np.int32)
        for side in ("children_left", "children_right")
    )
    weights = joined("value")[:, 0]
    importance = np.sum([tree.compute_feature_importances() for tree in trees], axis=0)
    return Forest(
        roots=roots.astype(np.int32),
        feature=np.where(is_leaf, LEAF, joined("feature")).astype(np.int32),
        threshold=joined("threshold"),
        left=left,
        right=right,
        shares=weights / weights.sum(axis=1, keepdims=True),
        importance=importance / (importance.sum() or 1),
    )
