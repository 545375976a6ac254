"""The nested validation of rule mining, and the shards that it is put together from."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.mining import MiningShard, RuleScores

RipperScores = SemanticType("RipperScores")
RipperShard = SemanticType("RipperShard")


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
