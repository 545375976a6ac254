"""The types of `relate-tables`."""

import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.related_pairs import RelatedPairs
from q2_nonlinear.analyses.relations import Predictability, RelationTests
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry

TableRelationTests = SemanticType("TableRelationTests")
TableRelationPairs = SemanticType("TableRelationPairs")
TablePredictability = SemanticType("TablePredictability", variant_of=FeatureData.field["type"])


class TableRelationTestsDirFmt(ResultDirectoryFormat):
    result = RelationTests


class TableRelationPairsDirFmt(ResultDirectoryFormat):
    result = RelatedPairs


class TablePredictabilityDirFmt(ResultDirectoryFormat):
    result = Predictability


def register(registry: Registry) -> None:
    import networkx as nx

    registry.result(
        TableRelationTests,
        TableRelationTestsDirFmt,
        "Whether two tables go together, and the gradient that they share.",
        views={pd.DataFrame: lambda tests: tests.rows},
    )
    registry.result(
        TableRelationPairs,
        TableRelationPairsDirFmt,
        "Pairs of features of two tables that correlate, and those that do beyond the community.",
        views={pd.DataFrame: lambda result: result.pairs, nx.Graph: RelatedPairs.graph},
    )
    registry.result(
        FeatureData[TablePredictability],
        TablePredictabilityDirFmt,
        "How well one table predicts each feature of another in held-out subjects.",
        views={pd.DataFrame: lambda result: result.features},
        metadata=lambda result: result.features,
        metadata_prefix="predictability_",
    )
