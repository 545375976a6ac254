"""Deals subjects into folds, for `Design.folds`.

scikit-learn's `StratifiedGroupKFold` can leave a fold without a class that has enough subjects.
"""

import numpy as np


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
