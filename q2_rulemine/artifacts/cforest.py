"""How a conditional inference forest predicts, and which features it needs."""

import re

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_verdict
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.cforest import ForestScores

ConditionalForestScores = SemanticType("ConditionalForestScores")


def _add_verdict_and_parameters(payload: Payload) -> None:
    add_verdict(payload, "auroc")
    record = payload.content["record"]
    n_trees, mtry = re.findall(
        r"(\d+) (?:tree|feature)", record["settings"]["forest"].replace(",", "")
    )
    record["parameters"] = {"n_trees": int(n_trees), "mtry": int(mtry), "balanced": False}
    record["descriptive"] = payload.content["descriptive"]


class ConditionalForestScoresDirFmt(ResultDirectoryFormat):
    result = ForestScores
    migrations = (_add_verdict_and_parameters,)


def register(registry: Registry) -> None:
    registry.result(
        ConditionalForestScores,
        ConditionalForestScoresDirFmt,
        "How a conditional inference forest does on unseen samples, and its features' importance.",
        views={pd.DataFrame: lambda scores: scores.validation.scores},
        metadata=lambda scores: scores.predictions,
        metadata_prefix="cforest_",
    )
