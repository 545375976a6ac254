"""A representation and a learner, fitted together."""

from dataclasses import dataclass, replace

import numpy as np

from q2_patterns.results.stored import stored
from q2_patterns.runtime.memory import require_dense
from q2_patterns.runtime.work import blocks, progress
from q2_propembed.algorithms.forest import Forest, grow_forest
from q2_propembed.algorithms.logistic import Logistic, fit_logistic
from q2_propembed.algorithms.profiles import Labelled, Profiles
from q2_propembed.algorithms.representations import COVARIATES, ColumnGroup, fit_group
from q2_propembed.algorithms.tuning import TRANSFER_GRID, Grid, best_point

LEARNERS = ("forest", "tuned-forest", "logistic")
VALUES_AT_ONCE = 5_000_000


@stored
@dataclass(frozen=True)
class Recipe:
    """How to fit a model. The weight of cases is balanced unless `case_weight` is given."""

    groups: tuple[str, ...]
    learner: str
    n_trees: int = 200
    max_depth: int | None = None
    case_weight: float | None = None
    penalty: float = 1.0

    @property
    def name(self) -> str:
        groups = [group for group in self.groups if group != COVARIATES] or self.groups
        return f"{' + '.join(groups)}, {self.learner.replace('-', ' ')}"


@stored
@dataclass(frozen=True)
class Model:
    """`recipe` holds the settings that tuning chose, if there was any."""

    recipe: Recipe
    groups: tuple[ColumnGroup, ...]
    forest: Forest | None = None
    logistic: Logistic | None = None

    def __post_init__(self) -> None:
        width = sum(group.width for group in self.groups)
        if self.forest is not None:
            fits = self.forest.importance.size == width > self.forest.feature.max()
        else:
            fits = self.logistic is not None and len(self.logistic.coefficients) == width
        if not fits:
            raise ValueError("The model needs a forest or coefficients that fit its columns.")

    def probabilities(self, profiles: Profiles) -> np.ndarray:
        learner = self.forest or self.logistic
        assert learner is not None
        return learner.probabilities(design(self.groups, profiles, self.forest is not None))


def design(groups: tuple[ColumnGroup, ...], profiles: Profiles, for_trees: bool) -> np.ndarray:
    """Samples x columns, laid out as the learner reads them, so that it need not copy them."""
    rows, width = np.arange(len(profiles.summaries)), sum(group.width for group in groups)
    shape = rows.size, width
    require_dense(shape, 12 if for_trees else 24)  # Tuning, and centring, take two copies more.
    values = np.empty(shape, np.float32, "F") if for_trees else np.empty(shape)
    for some in progress(blocks(rows.size, VALUES_AT_ONCE // width)):
        part = profiles.take(rows[some])
        values[some] = np.hstack([group.values(part) for group in groups])
    return values


def fit_model(
    recipe: Recipe,
    training: Labelled,
    embedding: ColumnGroup,
    seed: int,
    n_jobs: int | str = 1,
    grid: Grid = TRANSFER_GRID,
) -> Model:
    groups = tuple(fit_group(name, training.profiles, embedding, seed) for name in recipe.groups)
    values = design(groups, training.profiles, recipe.learner != "logistic")
    if recipe.learner == "tuned-forest":
        depth, trees, case_weight = best_point(grid, training, values, seed, n_jobs)
        recipe = replace(recipe, max_depth=depth, n_trees=trees, case_weight=case_weight)
    classes, weights = training.classes, training.weights(recipe.case_weight)
    if recipe.learner == "logistic":
        scaled_together = _scaled_together(groups)
        logistic = fit_logistic(
            values, scaled_together, classes, weights, training.studies, recipe.penalty
        )
        return Model(recipe, groups, logistic=logistic)
    trees, deepest = recipe.n_trees, recipe.max_depth
    forest = grow_forest(
        values, classes, weights, n_trees=trees, max_depth=deepest, seed=seed, n_jobs=n_jobs
    )
    return Model(recipe, groups, forest=forest)


def _scaled_together(groups: tuple[ColumnGroup, ...]) -> np.ndarray:
    """A code for each column. Covariates have units of their own, so each stands alone."""
    starts = [(np.arange(group.width) == 0) | (group.name == COVARIATES) for group in groups]
    return np.concatenate(starts).cumsum() - 1
