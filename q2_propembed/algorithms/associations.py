"""The paper's association scores: which way each property points in forests of depth 2."""

from dataclasses import dataclass

import numpy as np

from q2_patterns.runtime.work import parallel_map, seeded, task_seed
from q2_patterns.stats.resampling import subject_codes, subsample
from q2_propembed.algorithms.forest import LEAF, Forest, grow_forest
from q2_propembed.algorithms.weights import balanced_weights

TREES = 50
# The paper adds up four forests, and its cut-off of 8 is on that scale.
FORESTS_IN_A_SCORE = 4


@dataclass(frozen=True)
class Cohort:
    properties: np.ndarray  # Samples x properties.
    is_case: np.ndarray
    subjects: np.ndarray | None = None
    studies: np.ndarray | None = None

    @property
    def subject_codes(self) -> np.ndarray:
        return subject_codes(self.subjects, self.is_case.size)

    @property
    def study_codes(self) -> np.ndarray:
        return np.zeros(self.is_case.size, np.int64) if self.studies is None else self.studies


@dataclass(frozen=True)
class Directions:
    scores: np.ndarray  # Above 0 where higher values lead to a case.
    stability: np.ndarray  # The share of forests whose own score has that sign.
    importance: np.ndarray


def count_directions(forest: Forest) -> np.ndarray:
    """Each child of a root credits its own split if its leaves differ, and otherwise the root's."""
    labels = np.where(forest.shares[:, 0] > forest.shares[:, -1] + 1e-12, -1, 1)
    scores = np.zeros(forest.importance.size)
    for root in forest.roots[forest.feature[forest.roots] != LEAF]:
        for side, child in ((-1, forest.left[root]), (1, forest.right[root])):
            is_leaf = forest.feature[child] == LEAF
            low, high = labels[
                [child] * 2 if is_leaf else [forest.left[child], forest.right[child]]
            ]
            if low != high:
                scores[forest.feature[child]] += high - low
            else:
                scores[forest.feature[root]] += side * low
    return scores


def score_directions(
    cohort: Cohort,
    resamples: int,
    fraction: float,
    case_weight: float | None,
    random_state: int,
    n_jobs: int | str = 1,
) -> Directions:
    """A forest for each resample. Without a `case_weight`, classes weigh the same in each study."""
    classes, studies, subjects = cohort.is_case * 1, cohort.study_codes, cohort.subject_codes

    def forest(number: int) -> Forest:
        rng = seeded(random_state, "resample", number)
        rows = _draw(2 * studies + classes, subjects, fraction, rng)
        weights = balanced_weights(classes[rows], studies[rows])
        if case_weight is not None:
            weights = np.where(classes[rows], case_weight, 1.0)
        seed = task_seed(random_state, "forest", number)
        values = cohort.properties[rows]
        return grow_forest(values, classes[rows], weights, n_trees=TREES, max_depth=2, seed=seed)

    forests = parallel_map(forest, range(resamples), n_jobs, "Growing forests")
    by_forest = np.array([count_directions(grown) for grown in forests])
    scores = FORESTS_IN_A_SCORE * by_forest.sum(axis=0) / resamples
    importance = np.mean([grown.importance for grown in forests], axis=0)
    return Directions(scores, (by_forest * scores > 0).mean(axis=0), importance)


def _draw(
    cells: np.ndarray, subjects: np.ndarray, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """A share of the subjects of each cell, with one sample from each cell that a subject is in."""
    rows = rng.permutation(subsample(cells, subjects, fraction, rng))
    return rows[np.unique(subjects[rows] * (cells.max() + 1) + cells[rows], return_index=True)[1]]
