"""How well ordinations separate classes."""

from typing import Any

import pandas as pd
from qiime2.plugin import SemanticType

from q2_nonlinear.algorithms.settings import METHODS
from q2_nonlinear.analyses.scorer import WHOLE_TABLE
from q2_nonlinear.analyses.separability import Separability
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.storage import Payload
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.plugin.registry import Registry

SeparabilityScores = SemanticType("SeparabilityScores")


def add_scan_parameters(record: dict[str, Any]) -> None:
    """Version 1 named a scan's methods and normalisations only in its list of settings."""
    settings = record["settings"]
    if "methods" in settings:
        methods = [key for key, name in METHODS.items() if name in settings["methods"].split(", ")]
        normalizations = settings["normalisations"].replace(", ", " ")
        record["parameters"] = {"methods": " ".join(methods), "normalizations": normalizations}


def _add_verdict(payload: Payload) -> None:
    scores = payload.read("scores", pd.DataFrame)
    best = scores[scores["measure"] == payload.content["measure"]].iloc[0]
    payload.content["beats_chance"] = bool(best["p_value"] <= SIGNIFICANT)
    add_scan_parameters(payload.content["record"])


class SeparabilityScoresDirFmt(ResultDirectoryFormat):
    result = Separability
    migrations = (_add_verdict,)


def _score_table(result: Separability) -> pd.DataFrame:
    """A scan's table is its ranking alone; a single ordination's also has the rows of HD."""
    whole = result.references[result.references["ordination"] == WHOLE_TABLE]
    if result.scanned or whole.empty:
        return result.scores
    return pd.concat([result.scores, whole], ignore_index=True)


def register(registry: Registry) -> None:
    registry.result(
        SeparabilityScores,
        SeparabilityScoresDirFmt,
        "How well ordinations separate classes or follow a number, with p-values.",
        views={pd.DataFrame: _score_table},
    )
