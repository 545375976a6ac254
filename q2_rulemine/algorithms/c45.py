"""C4.5 trees (Quinlan 1993) on random training and test splits that respect subjects."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from q2_patterns.memory import require_memory
from q2_patterns.resampling import class_counts, subject_codes
from q2_rulemine.algorithms.c45_kernel import NODE, SPLIT, Sampling, Strata, Tree, grow_trees
from q2_rulemine.algorithms.columns import SortedColumns

LARGE_TREE_BYTES = 10**7


class Trees(NamedTuple):
    splits: np.ndarray  # Of `c45_kernel.SPLIT`, tree by tree in preorder.
    recalls: np.ndarray  # Each tree's mean recall over the classes of its test samples.


def plan_sampling(
    classes: np.ndarray, subjects: np.ndarray | None, drawn: np.ndarray, training_share: float
) -> Sampling:
    """Each tree is to get `drawn` rows of each class, and train on a share of them."""

    def training_part(sizes: np.ndarray) -> np.ndarray:
        return np.maximum(np.floor(training_share * sizes + 1e-9), sizes > 0).astype(np.int64)

    def strata(labels: np.ndarray, wanted: np.ndarray) -> Strata:
        starts = np.r_[0, np.bincount(labels, minlength=wanted.size).cumsum()]
        return Strata(np.argsort(labels, kind="stable"), starts, wanted.astype(np.int64))

    main_class = codes = np.empty(0, dtype=np.int64)
    if subjects is not None:
        codes = subject_codes(subjects, classes.size)
        main_class = class_counts(classes, subjects).argmax(axis=1)
    subject_strata = strata(main_class, training_part(np.bincount(main_class)))
    return Sampling(strata(classes, drawn), training_part(drawn), subject_strata, codes)


def grow(columns: SortedColumns, tree_features: np.ndarray, sampling: Sampling, seed: int) -> Trees:
    """A pruned tree for each row of `tree_features`. Ties go to the earlier feature."""
    n_trees, n_columns = tree_features.shape
    room = int(sampling.rows.drawn.sum()) + 1
    if (needed := 20 * room * n_columns) > LARGE_TREE_BYTES:
        require_memory(needed, f"A tree on {n_columns:,} features", "Lower `subset_size`.")
    tree = Tree(
        nodes=np.empty(room, dtype=NODE),
        counts=np.empty((room, sampling.training.size), dtype=np.int64),
        members=np.empty(room, dtype=np.int64),
        classes=np.zeros(room, dtype=np.int64),
        levels=np.empty((n_columns, room), dtype=np.int32),
    )
    # The kernel shuffles the members in place.
    own = sampling._replace(
        rows=sampling.rows._replace(members=sampling.rows.members.copy()),
        subjects=sampling.subjects._replace(members=sampling.subjects.members.copy()),
    )
    sizes = np.arange(room + 1)
    splits, recalls = np.empty(n_trees * room // 2 + 1, dtype=SPLIT), np.empty(n_trees)
    features = np.ascontiguousarray(tree_features, dtype=np.int64)
    x_log_x = xlogy(sizes, sizes) / np.log(2)
    n_splits = grow_trees(columns, features, own, seed, tree, x_log_x, splits, recalls)
    return Trees(splits[:n_splits], recalls)
