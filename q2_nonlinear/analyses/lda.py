"""Linear discriminant analysis: a supervised baseline for ordinations, which never see labels."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.results.stored import stored
from q2_patterns.runtime.work import parallel_map, seeded, task_seed
from q2_patterns.stats.resampling import assign_folds, class_counts, splits
from q2_patterns.study.normalization import fit_normalization

FOLDS = 5
# With more features than samples LDA is not defined, so it sees only the leading directions.
MAX_COMPONENTS = 30


@stored
@dataclass(frozen=True)
class LDABaseline:
    normalization: str
    folds: int
    training_error: float
    held_out_error: float
    chance_error: float  # Of always naming the largest class.


def lda_baseline(
    counts: sparse.csr_matrix,
    normalization: str,
    classes: np.ndarray,
    subjects: np.ndarray | None,
    random_state: int = 0,
    n_jobs: int | str = 1,
) -> LDABaseline | None:
    """None if a class is too small to be split, or nothing varies within the classes."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.utils.extmath import randomized_svd

    n_folds = min(FOLDS, int(np.count_nonzero(class_counts(classes, subjects), axis=0).min()))
    if n_folds < 2:
        return None

    def mistakes(split: tuple[np.ndarray, np.ndarray]) -> tuple[float, float]:
        train, test = split
        values = fit_normalization(normalization, counts[train]).apply(counts)
        n_components = min(MAX_COMPONENTS, train.size - np.unique(classes[train]).size)
        if n_components < 1:
            return np.nan, np.nan
        seed = task_seed(random_state, "foil")
        _, sizes, directions = randomized_svd(
            values[train], n_components, n_iter=2, random_state=seed
        )
        scores = values @ directions[sizes > 1e-8 * sizes[0]].T
        by_class = (scores[train[classes[train] == code]] for code in np.unique(classes[train]))
        if max(np.ptp(members, axis=0).max() for members in by_class) <= 1e-12 * sizes[0]:
            return np.nan, np.nan
        model = LinearDiscriminantAnalysis().fit(scores[train], classes[train])
        wrong = model.predict(scores) != classes
        return wrong[train].mean() / n_folds, wrong[test].sum() / classes.size

    folds = assign_folds(classes, subjects, n_folds, seeded(random_state, "foil"))
    training, held_out = np.sum(parallel_map(mistakes, splits(folds), n_jobs, "LDA"), axis=0)
    if np.isnan(held_out):
        return None
    return LDABaseline(
        normalization, n_folds, training, held_out, 1 - np.bincount(classes).max() / classes.size
    )
