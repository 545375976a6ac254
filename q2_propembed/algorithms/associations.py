"""The paper's association scores: which way each property points in forests of depth 2."""

from dataclasses import dataclass

import numpy as np

from q2_patterns.design.codes import crossed, first_rows
from q2_patterns.design.design import Design
from q2_patterns.models.forest import LEAF, Forest, grow_forest
from q2_patterns.runtime.work import parallel_map, seeded, task_seed
from q2_propembed.algorithms.tuning import case_weights

TREES = 50
# The paper adds up four forests, and its cut-off of 8 is on that scale.
FORESTS_IN_A_SCORE = 4


@dataclass(frozen=True)
class Directions:
    scores: np.ndarray  # Above 0 where higher values lead to a case.
    stability: np.ndarray  # The share of forests whose own score has that sign.
    importance: np.ndarray


def count_directions(forest: Forest) -> np.ndarray:
    """Each child of a root credits its own split if its leaves differ, and otherwise the root's."""
    labels = np.where(forest.shares[:, 0] > forest.shares[:, -1] + 1e-12, -1, 1)
    roots = forest.roots[forest.feature[forest.roots] != LEAF]
    scores = np.zeros(forest.importance.size)
    for side, children in ((-1, forest.left[roots]), (1, forest.right[roots])):
        is_leaf = forest.feature[children] == LEAF
        low, high = (
            labels[np.where(is_leaf, children, below[children])]
            for below in (forest.left, forest.right)
        )
        credited = forest.feature[np.where(low != high, children, roots)]
        scores += np.bincount(credited, np.where(low != high, high - low, side * low), scores.size)
    return scores


def score_directions(
    properties: np.ndarray,
    design: Design,
    resamples: int,
    fraction: float,
    case_weight: float | None,
    random_state: int,
    n_jobs: int | str = 1,
) -> Directions:
    """A forest for each resample. Cases have the label 1, and the other samples 0."""
    units = crossed(design.subjects, design.labels)

    def forest(number: int) -> Forest:
        rng = seeded(random_state, "resample", number)
        drawn = rng.permutation(design.subsample(fraction, rng))
        # As in the paper, a subject gives one sample of each class that it has.
        rows = drawn[first_rows(units[drawn])]
        part = design.take(rows)
        weights = part.weights() if case_weight is None else case_weights(part, 1, case_weight)
        seed = task_seed(random_state, "forest", number)
        return grow_forest(
            properties[rows], part.labels, weights, n_trees=TREES, max_depth=2, seed=seed
        )

    forests = parallel_map(forest, range(resamples), n_jobs, "Growing forests")
    by_forest = np.array([count_directions(grown) for grown in forests])
    scores = FORESTS_IN_A_SCORE * by_forest.sum(axis=0) / resamples
    importance = np.mean([grown.importance for grown in forests], axis=0)
    return Directions(scores, (by_forest * scores > 0).mean(axis=0), importance)
