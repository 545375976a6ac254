"""A model and its baselines, each fitted anew on the training part of every split."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from q2_patterns.runtime.work import parallel_map
from q2_propembed.algorithms.attribution import attribute
from q2_propembed.algorithms.models import Recipe, fit_model
from q2_propembed.algorithms.profiles import Labelled
from q2_propembed.algorithms.representations import (
    COVARIATES,
    RANDOM,
    ColumnGroup,
    learn_embedding,
)
from q2_propembed.algorithms.tuning import TRANSFER_GRID, Grid

Split = tuple[np.ndarray, np.ndarray]

FLOORS = {
    "richness alone": Recipe(("richness",), "logistic"),
    "read depth alone": Recipe(("read depth",), "logistic"),
}


@dataclass(frozen=True)
class HeldOut:
    """One split's test rows: models x rows x classes, and the first model's feature importance."""

    rows: np.ndarray
    probabilities: np.ndarray
    importance: np.ndarray


def with_groups(recipe: Recipe, *groups: str) -> Recipe:
    """The same learner and covariates on another representation."""
    return replace(recipe, groups=(*groups, *(g for g in recipe.groups if g == COVARIATES)))


def beside_baselines(delivered: Recipe) -> dict[str, Recipe]:
    """By name, the delivered model first."""
    recipes = [with_groups(delivered, group) for group in ("embedding", "counts", "PCA", RANDOM)]
    if delivered.learner == "logistic":
        # The usual model for counts is a forest, so that is the one to beat.
        recipes.append(replace(with_groups(delivered, "counts"), learner="forest"))
    named = {recipe.name: recipe for recipe in (delivered, *recipes)}
    if COVARIATES in delivered.groups:
        named["covariates alone"] = with_groups(delivered)
    return named | FLOORS


def embedding_for(
    data: Labelled, rows: np.ndarray, embedding: ColumnGroup | int, seed: int
) -> ColumnGroup:
    """The given embedding or, for a number of dimensions, one learned from `rows` alone."""
    if isinstance(embedding, ColumnGroup):
        return embedding
    learned = learn_embedding(data.profiles.take(rows), embedding, seed)
    return ColumnGroup("embedding", learned.columns, learned.vectors)


def hold_out(
    data: Labelled,
    splits: Sequence[Split],
    recipes: Sequence[Recipe],
    embedding: ColumnGroup | int,
    seed: int,
    n_jobs: int | str = 1,
    grid: Grid = TRANSFER_GRID,
) -> list[HeldOut]:
    embeddings = parallel_map(
        lambda split: embedding_for(data, split[0], embedding, seed), splits, n_jobs, "Embedding"
    )

    def fit_and_score(task: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        split, recipe = task
        training, test = data.take(splits[split][0]), data.profiles.take(splits[split][1])
        model = fit_model(recipes[recipe], training, embeddings[split], seed, grid=grid)
        importance = np.empty(0) if recipe else attribute(model, training.profiles).features
        return model.probabilities(test), importance

    tasks = itertools.product(range(len(splits)), range(len(recipes)))
    done = iter(parallel_map(fit_and_score, tasks, n_jobs, "Validating"))
    by_split = [list(itertools.islice(done, len(recipes))) for _ in splits]
    return [
        HeldOut(test, np.stack([probabilities for probabilities, _ in scored]), scored[0][1])
        for (_, test), scored in zip(splits, by_split, strict=True)
    ]
