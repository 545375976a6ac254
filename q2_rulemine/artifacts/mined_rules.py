"""The nested validation of rule mining, and the shards that it is put together from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.stats.scoring import SCORE_COLUMNS, Validation
from q2_patterns.study import Record
from q2_rulemine.algorithms.held_out import HeldOutFold
from q2_rulemine.algorithms.rule_settings import MiningSettings

RipperScores = SemanticType("RipperScores")
RipperShard = SemanticType("RipperShard")

RULES, FOREST = "rules", "random forest"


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


class RipperScoresDirFmt(ResultDirectoryFormat):
    result = RuleScores


class RipperShardDirFmt(ResultDirectoryFormat):
    result = MiningShard


def register(registry: Registry) -> None:
    registry.result(
        RipperScores,
        RipperScoresDirFmt,
        "How mined rules and a random forest do on samples that took no part in any choice.",
        views={pd.DataFrame: lambda scores: scores.validation.scores},
        metadata=lambda scores: scores.predictions,
    )
    registry.result(
        RipperShard, RipperShardDirFmt, "Some of the outer folds and shuffles of rule mining."
    )
