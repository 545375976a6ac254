"""Markov clusters of samples."""

from dataclasses import dataclass

import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.plugin import SemanticType

from q2_nonlinear.algorithms.agreement import Agreement
from q2_nonlinear.artifacts.separability import SampleMap
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.study import Record

MarkovClusters = SemanticType("MarkovClusters", variant_of=SampleData.field["type"])


@dataclass(frozen=True)
class Clustering:
    samples: pd.DataFrame  # by id: cluster and, if there are any, class
    sizes: pd.DataFrame  # by cluster, the largest first: samples
    method: str  # MC-MCL or MCL
    inflation: float
    cutoff: float | None
    n_components: int
    requested: int | None  # The number of clusters searched for.
    probes: pd.DataFrame  # inflation, clusters
    agreement: Agreement | None
    map: SampleMap
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.samples, "samples", "cluster")
        require_columns(self.sizes, "cluster sizes", "samples")
        require_columns(self.probes, "probes", "inflation", "clusters")
        if self.samples.index.has_duplicates or (self.samples["cluster"] == "").any():
            raise ValueError("Every sample must be in exactly one cluster.")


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
