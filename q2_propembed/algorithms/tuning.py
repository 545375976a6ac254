"""The paper's grids of forests, and the choice among them."""

import itertools
from dataclasses import dataclass

import numpy as np

from q2_patterns.runtime.work import seeded
from q2_patterns.stats.resampling import assign_folds, class_counts, splits
from q2_patterns.stats.scoring import aupr
from q2_propembed.algorithms.forest import grow_forest
from q2_propembed.algorithms.profiles import Labelled

INNER_FOLDS, INNER_DRAWS = 10, 3


@dataclass(frozen=True)
class Grid:
    depths: tuple[int, ...]
    tree_counts: tuple[int, ...]
    case_weights: tuple[float, ...]
    criterion: str = "f1"

    @property
    def points(self) -> list[tuple[int, int, float]]:
        return list(itertools.product(self.depths, self.tree_counts, self.case_weights))


TRANSFER_GRID = Grid((2, 4, 6, 8), (50, 95, 140, 185), (1, 10, 20), "aupr")
LEARNING_CURVE_GRID = Grid((2, 3, 5, 7), (50, 70, 90, 110, 130), (1, 3, 5, 10, 15))
ROBUSTNESS_GRID = Grid(
    (2, 3, 5, 10, 15), (50, 65, 80, 95, 110, 125, 140, 155, 170, 200), (1, 5, 20, 30)
)


def grid_scores(
    grid: Grid,
    training: Labelled,
    values: np.ndarray,
    held_out: np.ndarray,
    seed: int,
    n_jobs: int | str = 1,
) -> np.ndarray:
    """Points of the grid x rows of `held_out`: the probability of the positive class.

    A smaller forest is the first trees of a larger one, and a shallower tree the top of a deeper
    one, so only one forest is grown for each weight.
    """
    counts = np.array(grid.tree_counts)
    scores = np.empty((len(grid.depths), counts.size, len(grid.case_weights), len(held_out)))
    for place, case_weight in enumerate(grid.case_weights):
        forest = grow_forest(
            values,
            training.classes,
            training.weights(case_weight),
            n_trees=counts.max(),
            max_depth=max(grid.depths),
            seed=seed,
            n_jobs=n_jobs,
        )
        for level, depth in enumerate(grid.depths):
            running = forest.votes(held_out, depth)[:, :, training.positive].cumsum(axis=1)
            scores[level, :, place] = (running[:, counts - 1] / counts).T
    return scores.reshape(-1, len(held_out))


def best_point(
    grid: Grid, training: Labelled, values: np.ndarray, seed: int, n_jobs: int | str = 1
) -> tuple[int, int, float]:
    """The depth, trees and case weight that do best on held-out tenths; ties go to the first."""
    members = np.count_nonzero(class_counts(training.classes, training.subjects), axis=0)
    n_folds = int(np.clip(members.min(), 2, INNER_FOLDS))
    folds = assign_folds(training.classes, training.subjects, n_folds, seeded(seed, "inner folds"))
    merit = np.zeros(len(grid.points))
    for fitting, held_out in splits(folds)[:INNER_DRAWS]:
        is_case = training.classes[held_out] == training.positive
        if is_case.any() and training.has_every_class(fitting):
            inner = training.take(fitting)
            scores = grid_scores(grid, inner, values[fitting], values[held_out], seed, n_jobs)
            merit += [_merit(grid.criterion, is_case, row) for row in scores]
    return grid.points[int(np.round(merit, 12).argmax())]


def _merit(criterion: str, is_case: np.ndarray, scores: np.ndarray) -> float:
    if criterion == "aupr":
        return float(aupr(is_case, scores))
    called = scores > 0.5
    return 2 * (called & is_case).sum() / (called.sum() + is_case.sum())
