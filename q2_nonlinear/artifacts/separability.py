"""How well ordinations separate classes."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.separability import WHOLE_TABLE, Separability
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry

SeparabilityScores = SemanticType("SeparabilityScores")


class SeparabilityScoresDirFmt(ResultDirectoryFormat):
    result = Separability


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
        "Projection separability of classes in ordinations, with chance levels and p-values.",
        views={pd.DataFrame: _score_table},
    )
