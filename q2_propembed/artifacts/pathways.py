"""`PropertyPathwayCorrelations`: the pathways that each property follows."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_parameters
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.pathways import PathwayCorrelations

PropertyPathwayCorrelations = SemanticType("PropertyPathwayCorrelations")


def _add_shuffles(payload: Payload) -> None:
    add_parameters(payload.content["record"], shuffles="pathway test")


class PropertyPathwayCorrelationsDirFmt(ResultDirectoryFormat):
    result = PathwayCorrelations
    migrations = (_add_shuffles,)


def register(registry: Registry) -> None:
    registry.result(
        PropertyPathwayCorrelations,
        PropertyPathwayCorrelationsDirFmt,
        "The correlation of each property with each pathway, and its permutation test.",
        views={pd.DataFrame: lambda correlations: correlations.links.pairs},
    )
