"""Kruskal-Wallis tests of every feature."""

import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.kruskal_wallis import RankTests

KruskalWallisTests = SemanticType("KruskalWallisTests", variant_of=FeatureData.field["type"])


def _add_parameters(payload: Payload) -> None:
    """Version 1's q-values were all Benjamini and Hochberg's, as those of 'chi-square' are."""
    record = payload.content["record"]
    record["parameters"] = {"p_value_method": "chi-square"}
    record["descriptive"] = payload.content["descriptive"]


class KruskalWallisTestsDirFmt(ResultDirectoryFormat):
    result = RankTests
    migrations = (_add_parameters,)


def register(registry: Registry) -> None:
    registry.result(
        FeatureData[KruskalWallisTests],
        KruskalWallisTestsDirFmt,
        "Each feature's Kruskal-Wallis test between classes, and the values of the top features.",
        views={pd.DataFrame: lambda tests: tests.features},
        metadata=lambda tests: tests.features,
        metadata_prefix="kruskal_wallis_",
    )
