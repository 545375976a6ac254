"""Scores rules and scorecards on samples that took no part in any choice."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from q2_patterns.design.design import Design
from q2_patterns.inference.harness import (
    Fold,
    Learner,
    Task,
    cross_predict,
    later_rounds,
    pooled,
    repeated_folds,
)
from q2_patterns.inference.scoring import Validation, score
from q2_patterns.results.held_out import prediction_table
from q2_patterns.study import Study
from q2_rulemine.algorithms.sorted_table import FoldSource

RULES, CARD, FOREST = "rules", "scorecard", "random forest"
_OUTER = "outer folds"


def outer_folds(study: Study, n_folds: int, seed: int) -> list[Task]:
    return repeated_folds(study.design, n_folds, [0], seed, _OUTER)


def confirmed_scores(
    learners: Mapping[str, Learner],
    source: FoldSource,
    design: Design,
    folds: Sequence[Fold],
    metric: str,
    seed: int,
    n_jobs: int,
) -> Validation:
    """Scores one round of folds, and runs more if one model seems better than another."""

    def scored(rounds: Sequence[Fold]) -> Validation:
        return score(rounds, design, metric=metric, unstable=True, seed=seed, n_jobs=n_jobs)

    validation = scored(folds)
    assert validation.verdict is not None
    if not validation.verdict.unconfirmed:
        return validation
    names = next(iter(learners)), *validation.verdict.unconfirmed
    tasks = later_rounds(design, len(folds), seed, _OUTER)
    again = {name: learners[name] for name in names}
    more, _ = cross_predict(again, source, design, tasks, seed, n_jobs)
    return scored([*folds, *more])


def held_out_calls(study: Study, folds: Sequence[Fold], model: str) -> pd.DataFrame:
    calls = prediction_table(study.design, pooled(folds)[0][model], study.sample_ids)
    numbers = np.empty(study.design.size, dtype=np.int64)
    for fold in folds:
        numbers[fold.rows] = fold.number + 1
    calls.insert(0, "fold", numbers)
    return calls
