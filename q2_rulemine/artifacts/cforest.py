"""How a conditional inference forest predicts, and which features it needs."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.cforest import ForestScores

ConditionalForestScores = SemanticType("ConditionalForestScores")


class ConditionalForestScoresDirFmt(ResultDirectoryFormat):
    result = ForestScores


def register(registry: Registry) -> None:
    registry.result(
        ConditionalForestScores,
        ConditionalForestScoresDirFmt,
        "How a conditional inference forest does on unseen samples, and its features' importance.",
        views={pd.DataFrame: lambda scores: scores.validation.scores},
        metadata=lambda scores: scores.predictions,
    )
