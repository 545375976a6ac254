"""The outer folds and shuffles of rule mining, in parts, and what they add up to."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.stats.scoring import SCORE_COLUMNS, Validation, validate
from q2_patterns.study import Record, Study
from q2_rulemine.algorithms.held_out import HeldOutFold, credit_rules, pooled, recurrence
from q2_rulemine.algorithms.rule_list import first_match
from q2_rulemine.algorithms.rule_settings import (
    MiningSettings,
)
from q2_rulemine.algorithms.training import Training
from q2_rulemine.analyses.ranking import training_of
from q2_rulemine.analyses.rule_sets import RuleSet
from q2_rulemine.analyses.selection import describe_folds

RULES, FOREST = "rules", "random forest"


@stored
@dataclass(frozen=True)
class RuleScores:
    validation: Validation
    predictions: pd.DataFrame  # By sample id: fold, class, predicted.
    folds: pd.DataFrame  # fold, n_features, n_rules
    recurrence: pd.DataFrame  # By feature id: selected, in_rules (shares of the folds).
    # A row per delivered rule: rule, folds, held_out, right, precision.
    rule_precision: pd.DataFrame
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.validation.scores, "scores", *SCORE_COLUMNS)
        require_columns(self.predictions, "predictions", "fold", "class", "predicted")
        require_columns(self.folds, "folds", "fold", "n_features", "n_rules")
        require_columns(self.recurrence, "features", "selected", "in_rules")
        require_columns(
            self.rule_precision, "rules", "rule", "folds", "held_out", "right", "precision"
        )


@stored
@dataclass(frozen=True)
class MiningShard:
    shard: int
    n_shards: int
    # Of the samples, their classes and subjects, and the settings.
    fingerprint: str
    settings: MiningSettings
    folds: tuple[HeldOutFold, ...]
    # A row per shuffle of the labels: its highest importance and its heaviest edge.
    null_maxima: np.ndarray

    def __post_init__(self) -> None:
        if not 0 <= self.shard < self.n_shards:
            raise ValueError(f"There is no shard {self.shard} among {self.n_shards}.")
        if self.null_maxima.shape[1:] != (2,):
            raise ValueError("Each shuffle must have two maxima.")


def mining_tasks(study: Study, settings: MiningSettings) -> list[Callable[[], Any]]:
    """The outer folds, then the shuffles."""
    from q2_rulemine.algorithms.mcfs import label_shuffles, largest_by_chance
    from q2_rulemine.algorithms.nested import hold_out, outer_splits

    training, seed = training_of(study, settings.normalization), settings.random_state
    labels = training.classes, training.subjects
    folds = [
        functools.partial(hold_out, study.counts, *labels, settings, number, split)
        for number, split in enumerate(outer_splits(*labels, settings))
    ]
    shuffles = [
        functools.partial(largest_by_chance, training, shuffled, settings.mcfs, seed)
        for shuffled in label_shuffles(training, settings.permutations, seed).labels
    ]
    return [*folds, *shuffles]


def run_fingerprint(study: Study, settings: MiningSettings) -> str:
    ids = study.sample_ids, study.feature_ids
    return fingerprint(*ids, study.counts, study.classes.values, study.subjects, settings)


def nested_scores(
    study: Study,
    training: Training,
    folds: Sequence[HeldOutFold],
    rules: RuleSet,
    seed: int,
    n_jobs: int,
) -> RuleScores:
    classes, names = study.classes.codes, np.array(study.classes.names, dtype=object)
    by_rules, by_forest = pooled(folds)
    models = {RULES: by_rules, FOREST: by_forest}
    fold_of_sample = np.empty(classes.size, dtype=np.int64)
    for fold in folds:
        fold_of_sample[fold.test] = fold.number + 1
    predicted = names[by_rules.argmax(axis=1)]
    predictions = {"fold": fold_of_sample, "class": names[classes], "predicted": predicted}
    sizes = [(fold.number + 1, fold.selected.size, len(fold.shares)) for fold in folds]
    validation = (
        f"Nested cross-validation on {describe_folds(study, len(folds))}. Features were ranked "
        "and chosen, and rules learned, again inside each."
    )
    return RuleScores(
        validation=validate(
            models, classes, list(names), study.subjects, random_state=seed, n_jobs=n_jobs
        ),
        predictions=pd.DataFrame(predictions, index=study.index),
        folds=pd.DataFrame(sizes, columns=["fold", "n_features", "n_rules"]),
        recurrence=_recurrence(folds, study.feature_ids),
        rule_precision=_rule_precision(folds, rules, training),
        record=study.record.noting(
            {"normalisation": training.normalizer.name, "seed": seed}, validation=validation
        ),
    )


def _recurrence(folds: Sequence[HeldOutFold], feature_ids: np.ndarray) -> pd.DataFrame:
    shares = {
        "in_rules": recurrence([fold.in_rules for fold in folds], feature_ids.size),
        "selected": recurrence([fold.selected for fold in folds], feature_ids.size),
    }
    table = pd.DataFrame(shares, index=pd.Index(feature_ids, name="id"))
    return table[table["selected"] > 0].sort_values(list(shares), ascending=False)


def _rule_precision(
    folds: Sequence[HeldOutFold], rules: RuleSet, training: Training
) -> pd.DataFrame:
    taken = first_match(rules.by_column(), training.values)
    credit = credit_rules(folds, taken, np.array(rules.label_codes), training.classes)
    table = pd.DataFrame(credit, columns=["folds", "held_out", "right"])
    table.insert(0, "rule", rules.table()["rule"])
    return table.assign(precision=table["right"] / table["held_out"])
