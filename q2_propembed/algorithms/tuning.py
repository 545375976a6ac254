"""The paper's grids of forests, and the choice among them."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import Matrix
from q2_patterns.design.design import Design
from q2_patterns.inference.class_metrics import aupr
from q2_patterns.inference.harness import as_tasks, cross_predict
from q2_patterns.models.columns import sort_columns
from q2_patterns.models.forest import Forest, RandomForest
from q2_patterns.runtime.work import seeded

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


def case_weights(design: Design, positive: int, case_weight: float) -> np.ndarray:
    """`case_weight` for the positive class, and 1 for the others.

    Studies and strata are balanced all the same, or a model could win by recognising them.
    """
    weights = np.where(design.labels == positive, float(case_weight), 1.0)
    return weights * design.weights() if design.strata.any() else weights


@dataclass(frozen=True)
class GridForests:
    """The learner of every forest of a grid at once.

    A smaller forest is the first trees of a larger one, and a shallower tree the top of a deeper
    one, so only one forest is grown for each weight.
    """

    grid: Grid
    positive: int

    def fit(self, data: Matrix, design: Design, seed: int) -> "GrownGrid":
        trees = RandomForest(max(self.grid.tree_counts), max(self.grid.depths))
        weights = [case_weights(design, self.positive, each) for each in self.grid.case_weights]
        columns = sort_columns(sparse.csr_matrix(data, dtype=np.float32))
        forests = [trees.grow(data, design, each, seed, columns) for each in weights]
        return GrownGrid(self.grid, self.positive, forests)


@dataclass(frozen=True)
class GrownGrid:
    grid: Grid
    positive: int
    forests: list[Forest]

    def predict(self, data: Matrix) -> np.ndarray:
        """Samples x points of the grid: the votes for the positive class."""
        counts = np.array(self.grid.tree_counts)
        votes = np.empty((data.shape[0], len(self.grid.depths), counts.size, len(self.forests)))
        for (level, depth), (place, forest) in itertools.product(
            enumerate(self.grid.depths), enumerate(self.forests)
        ):
            running = forest.votes(data, depth)[:, :, self.positive].cumsum(axis=1)
            votes[:, level, :, place] = running[:, counts - 1] / counts
        return votes.reshape(len(votes), -1)


def best_point(
    grid: Grid, values: Matrix, design: Design, positive: int, seed: int, n_jobs: int | str = 1
) -> tuple[int, int, float]:
    """The depth, trees and case weight that do best on held-out tenths; ties go to the first."""
    splits = design.folds(
        int(np.clip(design.most_folds, 2, INNER_FOLDS)), seeded(seed, "inner folds")
    )
    is_case = design.labels == positive
    usable = [s for s in splits[:INNER_DRAWS] if is_case[s.test].any() and is_case[s.train].any()]
    learners = {"grid": GridForests(grid, positive)}
    merit = np.zeros(len(grid.points))
    for fold in cross_predict(learners, values, design, as_tasks(usable), seed, n_jobs)[0]:
        merit += [_merit(grid.criterion, is_case[fold.rows], v) for v in fold.predictions["grid"].T]
    return grid.points[int(np.round(merit, 12).argmax())]


def _merit(criterion: str, is_case: np.ndarray, scores: np.ndarray) -> float:
    if criterion == "aupr":
        return float(aupr(is_case, scores))
    called = scores > 0.5
    return 2 * (called & is_case).sum() / (called.sum() + is_case.sum())
