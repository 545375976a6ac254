"""A scorecard, with all that prediction needs, and its held-out scores."""

from pathlib import Path

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.held_out import HeldOutScores
from q2_rulemine.analyses.prediction import RuleModel
from q2_rulemine.analyses.scorecards import CardScores, Scorecard

RuleScorecard = SemanticType("RuleScorecard")
RuleScorecardScores = SemanticType("RuleScorecardScores")


class RuleScorecardDirFmt(ResultDirectoryFormat):
    result = Scorecard

    @staticmethod
    def write_exports(result: Scorecard, folder: Path) -> None:
        (folder / "card.txt").write_text(result.as_text(), encoding="utf-8")


class RuleScorecardScoresDirFmt(ResultDirectoryFormat):
    result = CardScores


def register(registry: Registry) -> None:
    registry.result(
        RuleScorecard,
        RuleScorecardDirFmt,
        "A few conditions that earn points, and the totals that decide a sample's class.",
        views={pd.DataFrame: lambda card: card.lines, RuleModel: lambda card: card},
    )
    registry.result(
        RuleScorecardScores,
        RuleScorecardScoresDirFmt,
        "How a scorecard and a random forest do on samples that took no part in any choice.",
        views={pd.DataFrame: lambda scores: scores.validation.scores, HeldOutScores: lambda s: s},
        metadata=lambda scores: scores.predictions,
        metadata_prefix="scorecard_",
    )
