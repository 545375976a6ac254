"""A forest's predictions and its features' importance, from the samples that each tree left out."""

from dataclasses import dataclass

import numpy as np

from q2_patterns.design.design import Design
from q2_patterns.runtime.work import blocks, parallel_map, progress, seeded
from q2_rulemine.algorithms.cforest import Grower, GrownTree
from q2_rulemine.algorithms.ctree_kernel import ForestTable
from q2_rulemine.algorithms.forest_importance import Disturber
from q2_rulemine.algorithms.settings import MARGINAL, ForestSettings

# Trees times samples in one batch: few enough for Ctrl-C and for the threads to share out.
BATCH_SIZE = 8000
# Each task keeps a tally of every sample's votes, so a large forest has only about so many.
TALLIES = 100


@dataclass(frozen=True)
class OutOfBag:
    trees: list[GrownTree]
    # Samples x classes, or one column for a number. NaN for a sample that every tree drew.
    predictions: np.ndarray
    importance: np.ndarray  # The mean over all trees.
    standard_errors: np.ndarray  # Of that mean.
    usage: np.ndarray  # The share of the trees that split on each feature.


def out_of_bag(
    table: ForestTable,
    design: Design,
    settings: ForestSettings,
    seed: int,
    n_jobs: int | str = 1,
    method: str = MARGINAL,
    threshold: float | None = None,
) -> OutOfBag:
    grower, n_trees = Grower(table, design, settings), settings.n_trees
    disturber = Disturber(table, grower.target, design.numeric, grower.weights, method, threshold)

    def grow_batches(batches: list[slice]) -> tuple[np.ndarray, np.ndarray, list, np.ndarray]:
        votes, voters = np.zeros((design.size, grower.width)), np.zeros((design.size, 1))
        trees, losses = [], []
        for batch in progress(batches):
            # Two generators, so that the method of importance does not change the forest.
            growing, dropping = (seeded(seed, use, batch.start) for use in ("grow", "drop"))
            for grown, rows in grower.trees(batch.stop - batch.start, growing):
                values = grown.values(table, rows)
                votes[rows] += grown.predict(values)
                voters[rows] += 1
                trees.append(grown)
                losses.append(disturber.losses(grown, rows, values, dropping))
        return votes, voters, trees, np.concatenate(losses)

    batches = blocks(n_trees, min(20, BATCH_SIZE // design.size))
    tasks = [batches[some] for some in blocks(len(batches), len(batches) // TALLIES)]
    votes, voters, parts, losses = zip(
        *parallel_map(grow_batches, tasks, n_jobs, "Trees"), strict=True
    )
    trees = [grown for part in parts for grown in part]
    used, lost = np.concatenate([grown.features for grown in trees]), np.concatenate(losses)
    means, squares, usage = (
        np.bincount(used, lost**power, table.dense_row.size) / n_trees for power in (1, 2, 0)
    )
    errors = np.sqrt(np.maximum(squares - means**2, 0) / max(n_trees - 1, 1))
    predictions = sum(votes) / np.where(sum(voters), sum(voters), np.nan)
    return OutOfBag(trees, predictions, means, errors, usage)
