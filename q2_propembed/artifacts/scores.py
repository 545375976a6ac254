"""How a classifier and its baselines did on held-out samples, whole or in shards."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.scores import Scores, ValidationShard

PropertyClassifierScores = SemanticType("PropertyClassifierScores")
PropertyValidationShard = SemanticType("PropertyValidationShard")


class PropertyClassifierScoresDirFmt(ResultDirectoryFormat):
    result = Scores


class PropertyValidationShardDirFmt(ResultDirectoryFormat):
    result = ValidationShard


def register(registry: Registry) -> None:
    registry.result(
        PropertyClassifierScores,
        PropertyClassifierScoresDirFmt,
        "Held-out scores of a classifier and its baselines: a row per model and metric.",
        views={pd.DataFrame: lambda scores: scores.validation.scores},
        metadata=lambda scores: scores.samples,
    )
    registry.result(
        PropertyValidationShard,
        PropertyValidationShardDirFmt,
        "The held-out predictions of some folds, to be merged with the others.",
    )
