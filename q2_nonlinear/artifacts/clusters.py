"""Markov clusters of samples."""

import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.clusters import Clustering
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry

MarkovClusters = SemanticType("MarkovClusters", variant_of=SampleData.field["type"])


class MarkovClustersDirFmt(ResultDirectoryFormat):
    result = Clustering


def register(registry: Registry) -> None:
    registry.result(
        SampleData[MarkovClusters],
        MarkovClustersDirFmt,
        "Each sample's Markov cluster, and how the clusters agree with any classes.",
        views={
            pd.Series: lambda result: result.samples["cluster"],
            pd.DataFrame: lambda result: result.samples[["cluster"]],
        },
        metadata=lambda result: result.samples["cluster"],
    )
