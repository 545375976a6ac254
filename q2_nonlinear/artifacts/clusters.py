"""Markov clusters of samples."""

import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.agreement import ClusterTest
from q2_nonlinear.analyses.clusters import Clustering
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_parameters
from q2_patterns.artifacts.storage import Payload
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.plugin.registry import Registry

MarkovClusters = SemanticType("MarkovClusters", variant_of=SampleData.field["type"])


def _add_test(payload: Payload) -> None:
    """Version 1 kept only the p-value, and no verdict."""
    agreed, record = payload.content["agreement"], payload.content["record"]
    payload.content["test"] = agreed and ClusterTest(
        agreed["p_value"], agreed["p_value"] <= SIGNIFICANT
    )
    add_parameters(record, normalization="normalisation", metric_name="clustering metric")


class MarkovClustersDirFmt(ResultDirectoryFormat):
    result = Clustering
    migrations = (_add_test,)


def register(registry: Registry) -> None:
    registry.result(
        SampleData[MarkovClusters],
        MarkovClustersDirFmt,
        "Each sample's Markov cluster, and how the clusters go with any outcome.",
        views={
            pd.Series: lambda result: result.samples["cluster"],
            pd.DataFrame: lambda result: result.samples[["cluster"]],
        },
        metadata=lambda result: result.samples["cluster"],
    )
