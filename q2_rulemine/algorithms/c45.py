"""C4.5 trees (Quinlan 1993), grown and tested on given samples."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from q2_patterns.runtime.memory import require_memory
from q2_rulemine.algorithms.c45_kernel import NODE, SPLIT, Scratch, Tree, grow_trees
from q2_rulemine.algorithms.sorted_table import SortedTable
from q2_rulemine.algorithms.tree_samples import TreeSamples

LARGE_TREE_BYTES = 10**7


class Trees(NamedTuple):
    splits: np.ndarray  # Of `c45_kernel.SPLIT`, tree by tree in preorder.
    recalls: np.ndarray  # Each tree's mean recall over the classes of its test samples.


def grow(training: SortedTable, tree_features: np.ndarray, samples: TreeSamples) -> Trees:
    """A pruned tree for each row of `tree_features`. Ties go to the earlier feature."""
    classes, (n_trees, n_columns) = training.classes.astype(np.int64), tree_features.shape
    room, n_classes = samples.rows.shape[1] + 1, classes.max() + 1
    if (needed := 20 * room * n_columns) > LARGE_TREE_BYTES:
        require_memory(needed, f"A tree on {n_columns:,} features", "Lower `subset_size`.")
    tree = Tree(
        nodes=np.empty(room, dtype=NODE),
        counts=np.empty((room, n_classes), dtype=np.int64),
        members=np.empty(room, dtype=np.int64),
        classes=np.zeros(room, dtype=np.int64),
        levels=np.empty((n_columns, room), dtype=np.int32),
    )
    sizes = np.arange(room + 1)
    scratch = Scratch(
        x_log_x=xlogy(sizes, sizes) / np.log(2),
        steps=np.empty(room),
        cursors=np.empty((2, n_classes), dtype=np.int64),
        sides=np.empty(room),
        gains=np.empty(n_columns),
        cuts=np.empty(n_columns, dtype=np.int64),
    )
    splits, recalls = np.empty(n_trees * room // 2 + 1, dtype=SPLIT), np.empty(n_trees)
    features = np.ascontiguousarray(tree_features, dtype=np.int64)
    n_splits = grow_trees(
        training.columns, classes, features, samples, tree, scratch, splits, recalls
    )
    return Trees(splits[:n_splits], recalls)
