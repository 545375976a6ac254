"""Scores rules and scorecards on samples that took no part in any choice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.inference.harness import (
    Fold,
    Learner,
    Task,
    cross_predict,
    later_rounds,
    pooled,
    repeated_folds,
)
from q2_patterns.inference.scoring import SCORE_COLUMNS, Validation, score
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record, Study

RULES, CARD, FOREST = "rules", "scorecard", "random forest"
_OUTER = "outer folds"


@stored
@dataclass(frozen=True)
class HeldOutScores:
    validation: Validation
    predictions: pd.DataFrame  # By sample id: fold, class, predicted.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.validation.scores, "scores", *SCORE_COLUMNS)
        require_columns(self.predictions, "predictions", "fold", "class", "predicted")

    @property
    def can_tell(self) -> bool:
        return self.validation.verdict is not None and self.validation.verdict.can_tell

    @property
    def beats_chance(self) -> bool:
        assert self.validation.verdict is not None
        return self.validation.verdict.beats_chance


def outer_folds(study: Study, n_folds: int, seed: int) -> list[Task]:
    return repeated_folds(study.design, n_folds, [0], seed, _OUTER)


def confirmed_scores(
    learners: Mapping[str, Learner],
    study: Study,
    folds: Sequence[Fold],
    metric: str,
    positive: int | None,
    seed: int,
    n_jobs: int,
) -> Validation:
    """Scores one round of folds, and runs more if one model seems better than another."""

    def scored(rounds: Sequence[Fold]) -> Validation:
        options = {"metric": metric, "seed": seed, "n_jobs": n_jobs}
        return score(rounds, study.design, unstable=True, **options)  # type: ignore[arg-type]

    validation = scored(folds)
    assert validation.verdict is not None
    if not validation.verdict.unconfirmed:
        return validation
    names = next(iter(learners)), *validation.verdict.unconfirmed
    tasks = later_rounds(study.design, len(folds), seed, _OUTER)
    again = {name: learners[name] for name in names}
    more, _ = cross_predict(again, study.counts, study.design, tasks, seed, n_jobs)
    return scored([*folds, *more])


def held_out_calls(study: Study, folds: Sequence[Fold], model: str) -> pd.DataFrame:
    names = np.array(study.classes.names, dtype=object)
    numbers = np.empty(study.design.size, dtype=np.int64)
    for fold in folds:
        numbers[fold.rows] = fold.number + 1
    predicted = names[pooled(folds)[0][model].argmax(axis=1)]
    columns = {"fold": numbers, "class": study.classes.values, "predicted": predicted}
    return pd.DataFrame(columns, index=study.index)
