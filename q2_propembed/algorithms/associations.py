"""Which way each property points in shallow forests, and whether cohorts agree on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from q2_patterns.resampling import permutation_p, shuffle_labels, subject_codes, subsample
from q2_patterns.work import parallel_map, seeded, task_seed
from q2_propembed.algorithms.shallow_forest import grow_forest

TREES = 50
# The paper adds up four forests, and its cut-off of 8 is on that scale.
FORESTS_IN_A_SCORE = 4


@dataclass(frozen=True)
class Cohort:
    properties: np.ndarray  # Samples x properties.
    is_case: np.ndarray
    subjects: np.ndarray | None = None
    studies: np.ndarray | None = None


@dataclass(frozen=True)
class Directions:
    scores: np.ndarray  # Above 0 where higher values lead to a case.
    stability: np.ndarray  # The share of forests whose own score has that sign.
    importance: np.ndarray
    p_values: np.ndarray  # Corrected over properties.
    null_scores: np.ndarray  # Shuffles x properties.


def count_directions(splits: np.ndarray, labels: np.ndarray, n_properties: int) -> np.ndarray:
    """The paper's count over trees that are laid out as in `shallow_forest`."""
    grown = splits[:, 0] >= 0
    splits, labels = splits[grown], labels[grown]
    low, high = labels[:, [3, 5]], labels[:, [4, 6]]
    is_split = splits[:, 1:] >= 0
    decides = is_split & (low != high)
    for_root = np.where(is_split, low, labels[:, 1:3]) * [-1, 1]
    credited = np.where(decides, splits[:, 1:], splits[:, :1])
    points = np.where(decides, high - low, for_root)
    return np.bincount(credited.ravel(), points.ravel(), n_properties)


def score_directions(
    cohort: Cohort,
    resamples: int,
    fraction: float,
    case_weight: float | None,
    permutations: int,
    random_state: int,
    n_jobs: int | str = 1,
) -> Directions:
    """A forest for each resample. Without a `case_weight`, classes weigh the same in each study."""
    values = np.ascontiguousarray(cohort.properties.T, dtype=np.float64)
    order = np.argsort(values, axis=1, kind="stable")
    n_properties, n_samples = values.shape
    subjects, studies = subject_codes(cohort.subjects, n_samples), _study_codes(cohort)

    def forests(is_case: np.ndarray, jobs: int | str = 1) -> tuple[np.ndarray, np.ndarray]:
        """Scores and importances, each with a row per resample."""
        cells = 2 * studies + is_case

        def forest(number: int) -> tuple[np.ndarray, np.ndarray]:
            rows = _draw(cells, subjects, fraction, seeded(random_state, "resample", number))
            weights = 1 / np.bincount(cells[rows], minlength=cells.max() + 1).clip(1)[cells]
            if case_weight is not None:
                weights = np.where(is_case, float(case_weight), 1.0)
            seed = task_seed(random_state, "forest", number)
            splits, labels, gains = grow_forest(values, order, rows, is_case, weights, TREES, seed)
            return count_directions(splits, labels, n_properties), _gini(
                splits, gains, n_properties
            )

        scores, importances = zip(*parallel_map(forest, range(resamples), jobs), strict=True)
        return np.array(scores), np.array(importances)

    def overall(by_forest: np.ndarray) -> np.ndarray:
        return FORESTS_IN_A_SCORE * by_forest.sum(axis=0) / resamples

    by_forest, importances = forests(cohort.is_case.astype(np.int8), n_jobs)
    scores = overall(by_forest)
    shuffles = _shuffles(cohort, permutations, random_state)
    null = np.array(
        parallel_map(
            lambda labels: overall(forests(labels)[0]), shuffles, n_jobs, "Shuffling labels"
        )
    )
    stability = (by_forest * scores > 0).mean(axis=0)
    p_values = permutation_p(np.abs(scores), np.abs(null).max(axis=1))
    return Directions(scores, stability, importances.mean(axis=0), p_values, null)


def _study_codes(cohort: Cohort) -> np.ndarray:
    return np.zeros(cohort.is_case.size, np.int64) if cohort.studies is None else cohort.studies


def _draw(
    cells: np.ndarray, subjects: np.ndarray, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """A share of the subjects of each cell, with one sample of each subject's in each cell."""
    rows = rng.permutation(subsample(cells, subjects, fraction, rng))
    return rows[np.unique(subjects[rows] * (cells.max() + 1) + cells[rows], return_index=True)[1]]


def _gini(splits: np.ndarray, gains: np.ndarray, n_properties: int) -> np.ndarray:
    totals = gains.sum(axis=1, keepdims=True)
    shares = gains / np.where(totals > 0, totals, 1)
    importance = np.bincount(splits[splits >= 0], shares[splits >= 0], n_properties)
    return importance / (importance.sum() or 1)


def _shuffles(cohort: Cohort, permutations: int, random_state: int) -> np.ndarray:
    """Labels shuffled within each study. One with few labellings repeats some of them."""
    studies = _study_codes(cohort)
    shuffled = np.empty((permutations, studies.size), dtype=np.int8)
    for study in np.unique(studies):
        rows = np.flatnonzero(studies == study)
        rng = seeded(random_state, "labels", study)
        subjects = None if cohort.subjects is None else cohort.subjects[rows]
        drawn = shuffle_labels(cohort.is_case[rows].astype(np.int8), subjects, permutations, rng)
        shuffled[:, rows] = rng.choice(drawn.labels, permutations) if drawn.exact else drawn.labels
    return shuffled


def agreed_scores(scores: np.ndarray) -> np.ndarray:
    """Over cohorts (the first axis): the score nearest 0 if all have one sign, otherwise 0."""
    return scores.min(axis=0).clip(min=0) + scores.max(axis=0).clip(max=0)


def agreement(
    scores: np.ndarray, nulls: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Agreed scores, their p-values over all properties, and the null that the best one faced.

    Each cohort's labels are shuffled in turn while the others stay, and the worst p-value counts.
    Shuffling all at once would let one cohort with a signal carry another that has none.
    """
    agreed = agreed_scores(scores)
    maxima = []
    for cohort, null in enumerate(nulls):
        mixed = np.repeat(scores[:, None], len(null), axis=1)
        mixed[cohort] = null
        maxima.append(np.abs(agreed_scores(mixed)).max(axis=1))
    p_values = np.array([permutation_p(np.abs(agreed), null) for null in maxima])
    return agreed, p_values.max(axis=0), maxima[p_values[:, np.abs(agreed).argmax()].argmax()]
