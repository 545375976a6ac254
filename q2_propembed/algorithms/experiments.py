"""The paper's learning curve and its test of robustness, on splits that keep subjects whole."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from q2_patterns.runtime.work import parallel_map, seeded
from q2_patterns.stats.resampling import bootstrap_weights, subject_codes, subsample
from q2_patterns.stats.scoring import aupr, auroc
from q2_propembed.algorithms.comparison import Split, embedding_for, hold_out, with_groups
from q2_propembed.algorithms.models import Recipe
from q2_propembed.algorithms.profiles import Labelled
from q2_propembed.algorithms.representations import ColumnGroup, counts_or_pca
from q2_propembed.algorithms.tuning import LEARNING_CURVE_GRID, Grid, grid_scores

COMPARED = ("embedding", "counts", "PCA")
GRID_RESAMPLES = 200


@dataclass(frozen=True)
class Draw:
    """Some subjects to train on. There are no scores if either side lacked a class."""

    size: int
    n_samples: int
    aurocs: np.ndarray | None  # For each of COMPARED.
    auprs: np.ndarray | None


def learning_draws(
    data: Labelled,
    sizes: Sequence[int],
    repeats: int,
    recipe: Recipe,
    embedding: ColumnGroup | int,
    seed: int,
    n_jobs: int | str = 1,
) -> list[Draw]:
    """Draws about `size` subjects, by class and without replacement, and tests on the others."""
    everyone = np.arange(data.classes.size)
    n_subjects = subject_codes(data.subjects, everyone.size).max() + 1
    recipes = [with_groups(recipe, name) for name in COMPARED]
    ranked = [data.positive] if data.n_classes == 2 else range(data.n_classes)

    def draw(task: tuple[int, int]) -> Draw:
        size, repeat = task
        rng = seeded(seed, "draw", size, repeat)
        training = subsample(data.classes, data.subjects, size / n_subjects, rng)
        test = np.setdiff1d(everyone, training)
        if not (data.has_every_class(training) and data.has_every_class(test)):
            return Draw(size, training.size, None, None)
        (held,) = hold_out(
            data, [(training, test)], recipes, embedding, seed, 1, LEARNING_CURVE_GRID
        )
        truth = data.classes[test]
        aurocs, auprs = (
            np.mean([[area(truth == c, p[:, c]) for p in held.probabilities] for c in ranked], 0)
            for area in (auroc, aupr)
        )
        return Draw(size, training.size, aurocs, auprs)

    return parallel_map(draw, itertools.product(sizes, range(repeats)), n_jobs, "Drawing subjects")


def grid_aurocs(
    data: Labelled,
    splits: Sequence[Split],
    group: str,
    embedding: ColumnGroup | int,
    grid: Grid,
    seed: int,
    n_jobs: int | str = 1,
) -> np.ndarray:
    """Points of the grid x samples of subjects: as observed, then in each resample.

    The resamples depend on the seed alone, so differences between two calls are paired.
    """
    from q2_patterns.stats.resampled_areas import resampled_areas

    def predict(split: Split) -> np.ndarray:
        training, test = data.take(split[0]), data.profiles.take(split[1])
        if group == "embedding":
            fitted = embedding_for(data, split[0], embedding, seed)
        else:
            width = embedding if isinstance(embedding, int) else embedding.width
            fitted = counts_or_pca(group, training.profiles, width, seed)
        return grid_scores(
            grid, training, fitted.values(training.profiles), fitted.values(test), seed
        )

    order = np.argsort(np.concatenate([test for _, test in splits]))
    scores = np.hstack(parallel_map(predict, splits, n_jobs, f"Forests on {group}"))[:, order]
    drawn = bootstrap_weights(data.subjects, order.size, GRID_RESAMPLES, seeded(seed, "bootstrap"))
    weights = np.vstack([np.ones(order.size), drawn])
    is_case = data.classes == data.positive
    areas = parallel_map(lambda row: resampled_areas(is_case, row, weights), scores, n_jobs)
    return np.array(areas)[:, 0]
