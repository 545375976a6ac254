"""A forest's predictions for samples that it has not seen, and its features' importance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from q2_patterns.runtime.work import blocks, parallel_map, progress, seeded
from q2_rulemine.algorithms.cforest import ForestSettings, Grower, predict
from q2_rulemine.algorithms.ctree_kernel import ForestTable
from q2_rulemine.algorithms.forest_importance import tree_importance

# Trees times samples in one batch: few enough for Ctrl-C and for the threads to share out.
BATCH_SIZE = 8000
# Each task keeps a tally of every sample's votes, so a large forest has only about so many.
TALLIES = 100


@dataclass(frozen=True)
class OutOfBag:
    probabilities: np.ndarray  # NaN for a sample that every tree drew.
    importance: np.ndarray  # The mean over all trees.
    standard_errors: np.ndarray  # Of that mean.
    usage: np.ndarray  # The share of the trees that split on each feature.


def _batches(settings: ForestSettings, n_samples: int) -> list[slice]:
    return blocks(settings.n_trees, min(20, BATCH_SIZE // n_samples))


def out_of_bag(
    table: ForestTable,
    subjects: np.ndarray | None,
    settings: ForestSettings,
    method: str,
    threshold: float | None,
    random_state: int,
    n_jobs: int | str,
) -> OutOfBag:
    n_samples, n_features, n_trees = table.classes.size, table.dense_row.size, settings.n_trees
    grower = Grower(table, settings, np.arange(n_samples), subjects)

    def grow_batches(batches: list[slice]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        votes, features, losses = np.zeros((n_samples, table.classes.max() + 1)), [], []
        for batch in progress(batches):
            # Two generators, so that the method of importance does not change the forest.
            growing, dropping = (seeded(random_state, use, batch.start) for use in ("grow", "drop"))
            for grown in grower.trees(batch.stop - batch.start, growing):
                values = grown.values(table, grown.out_of_bag)
                votes[grown.out_of_bag] += grown.probabilities(values)
                features.append(grown.features)
                losses.append(tree_importance(table, grown, values, method, threshold, dropping))
        return votes, np.concatenate(features), np.concatenate(losses)

    batches = _batches(settings, n_samples)
    tasks = [batches[some] for some in blocks(len(batches), len(batches) // TALLIES)]
    parts = parallel_map(grow_batches, tasks, n_jobs, "Trees")
    votes = sum(part[0] for part in parts)
    features, losses = (np.concatenate([part[place] for part in parts]) for place in (1, 2))
    means, squares, usage = (
        np.bincount(features, losses**power, n_features) / n_trees for power in (1, 2, 0)
    )
    errors = np.sqrt(np.maximum(squares - means**2, 0) / max(n_trees - 1, 1))
    totals = np.sum(votes, axis=1, keepdims=True)
    return OutOfBag(votes / np.where(totals > 0, totals, np.nan), means, errors, usage)


def leave_out(
    table_for: Callable[[np.ndarray], ForestTable],
    units: np.ndarray,
    subjects: np.ndarray | None,
    settings: ForestSettings,
    random_state: int,
    n_jobs: int | str,
) -> np.ndarray:
    """Each sample's class probabilities from a new forest, grown without the sample's unit.

    `table_for` gives the table as normalised by some training rows.
    """

    def held_out(unit: int) -> np.ndarray:
        training, test = np.flatnonzero(units != unit), np.flatnonzero(units == unit)
        table, rng = table_for(training), seeded(random_state, "leave out", unit)
        grower = Grower(table, settings, training, subjects)
        sums = [
            predict(table, grower.trees(batch.stop - batch.start, rng), test)
            for batch in progress(_batches(settings, units.size))
        ]
        return np.sum(sums, axis=0) / settings.n_trees

    found = np.vstack(parallel_map(held_out, np.unique(units), n_jobs, "Forests"))
    return found[np.argsort(np.argsort(units, kind="stable"))]
