"""Linear discriminant analysis: a supervised baseline for ordinations, which never see labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import Normalizer, fit_normalization
from q2_patterns.design.codes import members
from q2_patterns.design.design import Design
from q2_patterns.inference.harness import Task, cross_predict, pooled, repeated_folds
from q2_patterns.linalg.pca import Components, leading_components
from q2_patterns.runtime.stored import stored
from q2_patterns.study import Study

FOLDS = 5  # As for the other held-out scores.
# With more features than samples LDA is not defined, so it sees only the leading components.
MAX_COMPONENTS = 30


@stored
@dataclass(frozen=True)
class LDABaseline:
    normalization: str
    folds: int
    training_error: float
    held_out_error: float
    chance_error: float  # Of always naming the largest class.


class _NoSpread(Exception):
    """Nothing varies within the classes of a training fold."""


@dataclass(frozen=True)
class _FittedLDA:
    normalizer: Normalizer
    components: Components
    model: Any

    def predict(self, counts: sparse.csr_matrix) -> np.ndarray:
        return self.model.predict_proba(self.components.place(self.normalizer.apply(counts)))


@dataclass(frozen=True)
class _LDA:
    normalization: str

    def fit(self, counts: sparse.csr_matrix, design: Design, seed: int) -> _FittedLDA:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        count = min(MAX_COMPONENTS, design.size - len(design.class_names))
        if count < 1:
            raise _NoSpread
        normalizer = fit_normalization(self.normalization, counts)
        components = leading_components(normalizer.apply(counts), True, count)
        scores = components.scores
        within = max(np.ptp(scores[rows], axis=0).max(initial=0) for rows in members(design.labels))
        if within <= 1e-12 * np.linalg.norm(scores):
            raise _NoSpread
        return _FittedLDA(
            normalizer, components, LinearDiscriminantAnalysis().fit(scores, design.labels)
        )


def lda_baseline(
    study: Study, normalization: str, random_state: int = 0, n_jobs: int | str = 1
) -> LDABaseline | None:
    """None if a class is too small to be split, or nothing varies within the classes."""
    design = study.design
    n_folds, classes = min(FOLDS, design.most_folds), design.labels
    if n_folds < 2:
        return None

    def training_error(fitted: _FittedLDA, _: object, task: Task) -> float:
        return 1 - fitted.model.score(fitted.components.scores, classes[task.split.train])

    tasks = repeated_folds(design, n_folds, [0], random_state)
    learners = {"LDA": _LDA(normalization)}
    try:
        folds, errors = cross_predict(
            learners, study.counts, design, tasks, random_state, n_jobs, note=training_error
        )
    except _NoSpread:
        return None
    held_out = (pooled(folds)[0]["LDA"].argmax(axis=1) != classes).mean()
    chance = 1 - np.bincount(classes).max() / classes.size
    return LDABaseline(normalization, n_folds, float(np.mean(errors)), held_out, chance)
