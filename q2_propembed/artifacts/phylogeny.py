"""`PropertyTreeComparison`: how far an embedding follows a phylogeny."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.phylogeny import TreeComparison

PropertyTreeComparison = SemanticType("PropertyTreeComparison")


class PropertyTreeComparisonDirFmt(ResultDirectoryFormat):
    result = TreeComparison


def register(registry: Registry) -> None:
    registry.result(
        PropertyTreeComparison,
        PropertyTreeComparisonDirFmt,
        "Distances between an embedding's tree and a phylogeny, with permutation tests.",
        views={pd.DataFrame: lambda comparison: comparison.measures.reset_index()},
    )
