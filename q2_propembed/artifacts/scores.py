"""How a model and its rivals did on held-out samples, whole or in shards."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_verdict
from q2_patterns.artifacts.storage import Payload
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.plugin.registry import Registry
from q2_patterns.study import Labels
from q2_propembed.analyses.scores import Scores
from q2_propembed.analyses.validation import ValidationShard

PropertyClassifierScores = SemanticType("PropertyClassifierScores")
PropertyValidationShard = SemanticType("PropertyValidationShard")


def _add_design(payload: Payload) -> None:
    """Version 1 kept only the columns that the design is made of."""
    labels = payload.read("labels", dict[str, Labels])
    codes = {role: column.codes for role, column in labels.items()}
    outcome = Classes(labels["classes"].names, codes["classes"])
    payload.content["design"] = Design.of(
        outcome, codes.get("subjects"), studies=codes.get("studies")
    )


def _drop_unused_flag(payload: Payload) -> None:
    """Version 2 kept a flag in the design that was always false."""
    if payload.version == 2:
        del payload.content["design"]["averaged"]


class PropertyClassifierScoresDirFmt(ResultDirectoryFormat):
    result = Scores
    migrations = (lambda payload: add_verdict(payload, "auroc"),)


class PropertyValidationShardDirFmt(ResultDirectoryFormat):
    result = ValidationShard
    migrations = (_add_design, _drop_unused_flag)


def register(registry: Registry) -> None:
    registry.result(
        PropertyClassifierScores,
        PropertyClassifierScoresDirFmt,
        "Held-out scores of a model and its rivals: a row per model and metric.",
        views={pd.DataFrame: lambda scores: scores.validation.scores},
        metadata=lambda scores: scores.predictions,
    )
    registry.result(
        PropertyValidationShard,
        PropertyValidationShardDirFmt,
        "The held-out predictions of some folds, to be merged with the others.",
    )
