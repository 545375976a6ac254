"""`PropertyPathwayCorrelations`: the pathways that each property follows."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.pathways import PathwayCorrelations

PropertyPathwayCorrelations = SemanticType("PropertyPathwayCorrelations")


class PropertyPathwayCorrelationsDirFmt(ResultDirectoryFormat):
    result = PathwayCorrelations


def register(registry: Registry) -> None:
    registry.result(
        PropertyPathwayCorrelations,
        PropertyPathwayCorrelationsDirFmt,
        "The correlation of each property with each pathway, and its permutation test.",
        views={pd.DataFrame: lambda correlations: correlations.links.pairs},
    )
