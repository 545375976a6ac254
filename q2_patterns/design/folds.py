"""Deals subjects into folds, for `Design.folds`.

scikit-learn's `StratifiedGroupKFold` can leave a fold without a class that has enough subjects.
"""

import numpy as np

from q2_patterns.design.codes import cross_counts, crossed

# Folds spread each class evenly over so many cells of the confounders at most. More cells are
# pairs or small batches, which cannot reach every fold.
MOST_CELLS = 20


def deal_samples(
    subjects: np.ndarray,
    groups: np.ndarray,
    cells: np.ndarray,
    n_folds: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each sample's fold. The groups are spread evenly, and so is each within the larger cells."""
    counts = cross_counts(subjects, groups)
    if 0 < cells.max() < MOST_CELLS:
        by_cell = cross_counts(subjects, crossed(groups, cells))
        # A cell too small to reach every fold would only unsettle the classes.
        counts = np.hstack([counts, by_cell[:, np.count_nonzero(by_cell, axis=0) >= n_folds]])
    return deal_subjects(counts, n_folds, rng)[subjects]


def deal_subjects(counts: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each subject's fold. `counts` has its samples of each group, which are spread evenly."""
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    order = rng.permutation(len(counts))
    # Placing first the subjects that weigh most in a group leaves the light ones to even it out.
    order = order[np.argsort(-shares[order].max(axis=1), kind="stable")]
    filled = np.zeros((n_folds, counts.shape[1]))
    sizes = np.zeros(n_folds, dtype=np.int64)
    fold_of_subject = np.empty(len(counts), dtype=np.int64)
    totals = counts.sum(axis=1)
    for subject, share in zip(order.tolist(), shares[order], strict=True):
        # Crowding that is equal to 15 places is a tie, which goes to the smallest fold.
        crowding = np.rint(np.add.reduce(filled * share, 1) * 1e15)
        fold = fold_of_subject[subject] = np.lexsort((sizes, crowding))[0]
        filled[fold] += share
        sizes[fold] += totals[subject]
    return fold_of_subject
