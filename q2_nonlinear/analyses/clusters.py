"""Markov clusters of a study's samples, and how they go with any outcome."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.settings import DEFAULT_INFLATION, METRICS, GraphSetting, Setting
from q2_nonlinear.analyses.agreement import Agreement, ClusterTest, compare_clusters
from q2_nonlinear.analyses.maps import SampleMap, other_variables, outcome_values, sample_map
from q2_patterns.data.normalization import Matrix
from q2_patterns.design.codes import crossed
from q2_patterns.design.design import Design
from q2_patterns.inference.modality import N_AXES, Modality, check_modality
from q2_patterns.linalg.pca import leading_components
from q2_patterns.runtime.messages import counted, naming_samples
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record, Study

if TYPE_CHECKING:
    from q2_nonlinear.algorithms.clustering import SampleClusters

# As many clusters as a page draws. With more batches than that allows, only the classes count.
MOST_COMBINATIONS = 12


@stored
@dataclass(frozen=True)
class Clustering:
    samples: pd.DataFrame  # by id: cluster, and any class or number as `class`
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
    test: ClusterTest | None  # Of the outcome, if there is one.
    modality: Modality | None = None  # Whether the samples fall into groups at all.
    variables: pd.DataFrame | None = None  # by id: the subjects and confounders

    def __post_init__(self) -> None:
        require_columns(self.samples, "samples", "cluster")
        require_columns(self.sizes, "cluster sizes", "samples")
        require_columns(self.probes, "probes", "inflation", "clusters")
        if self.samples.index.has_duplicates or (self.samples["cluster"] == "").any():
            raise ValueError("Every sample must be in exactly one cluster.")


@dataclass(frozen=True)
class ClusterParameters:
    """As the record keeps them."""

    normalization: str
    metric_name: str


@dataclass(frozen=True)
class ClusterTarget:
    """The number of clusters to search for, or the inflation to use instead."""

    n_clusters: int | None = None
    inflation: float | None = None
    if_unreachable: str = "error"


def find_clusters(
    study: Study,
    normalization: str,
    graph: GraphSetting,
    target: ClusterTarget,
    permutations: int,
    random_state: int,
    n_jobs: int = 1,
) -> Clustering:
    from q2_nonlinear.algorithms.clustering import cluster_samples

    values = study.normalized(normalization)
    with naming_samples(study.sample_ids):
        found = cluster_samples(values, graph, n_jobs=n_jobs, **_sought(study, target))
    method, chosen = "MC-MCL" if graph.curvilinear else "MCL", found.chosen
    settings = {"normalisation": normalization, "clustering metric": METRICS[graph.metric]}
    if graph.curvilinear:
        settings["edge transform"] = graph.transform
    cutoff = "none" if found.cutoff is None else f"{found.cutoff:g}"
    record = study.record.noting(
        settings
        | {
            "clustering": method,
            "inflation": chosen.inflation,
            "similarity cut-off": cutoff,
            "seed": random_state,
        },
        parameters=ClusterParameters(normalization, METRICS[graph.metric]),
        cautions=_missed(found, target),
    )
    # Padded numbers sort as text in the order of their size.
    names = [f"C{number:0{len(str(chosen.count))}}" for number in range(1, chosen.count + 1)]
    samples = pd.DataFrame({"cluster": np.array(names, dtype=object)[chosen.clusters]}, study.index)
    test = agreed = None
    if study.design.outcome is not None:
        test, agreed, shuffles = compare_clusters(
            chosen.clusters, study.design, permutations, random_state
        )
        samples["class"], record = outcome_values(study), record.noting(validation=shuffles)
    probes = sorted({(probe.inflation, probe.count) for probe in found.probes})
    return Clustering(
        samples=samples,
        sizes=pd.DataFrame(
            {"samples": np.bincount(chosen.clusters)}, pd.Index(names, name="cluster")
        ),
        method=method,
        inflation=chosen.inflation,
        cutoff=found.cutoff,
        n_components=found.n_components,
        requested=found.requested,
        probes=pd.DataFrame(probes, columns=["inflation", "clusters"]),
        agreement=agreed,
        map=sample_map(Setting("mce", normalization, graph.metric).name, study.index, found.axes),
        record=record,
        test=test,
        modality=_modality(values, study.design, random_state, n_jobs),
        variables=other_variables(study),
    )


def _modality(values: Matrix, design: Design, random_state: int, n_jobs: int) -> Modality:
    """Groups that are only the batches or sites given as confounders do not count."""
    scores = leading_components(values, True, N_AXES, n_jobs).scores
    return check_modality(design.confounders.residuals(scores), design, random_state)


def _sought(study: Study, target: ClusterTarget) -> dict[str, Any]:
    if target.n_clusters is not None and target.inflation is not None:
        raise ValueError("Give `n_clusters` or `inflation`, not both: each decides the other.")
    if target.n_clusters is not None:
        return {"n_clusters": target.n_clusters}
    if target.inflation is None and study.design.outcome is not None:
        return {"n_clusters": _expected_clusters(study.design)}
    return {"inflation": target.inflation or DEFAULT_INFLATION}


def _expected_clusters(design: Design) -> int:
    """Batches take up clusters of their own, so each class in each of a few batches gets one."""
    combinations = int(crossed(design.groups, design.confounders.cells).max()) + 1
    return combinations if combinations <= MOST_COMBINATIONS else int(design.groups.max()) + 1


def _missed(found: "SampleClusters", target: ClusterTarget) -> list[str]:
    """A caution if the search missed the count that the user gave, where that is no error."""
    if target.n_clusters is None or target.n_clusters == found.chosen.count:
        return []
    reached = {probe.count: probe.inflation for probe in found.probes}
    counts = ", ".join(f"{count:,} (inflation {reached[count]:g})" for count in sorted(reached))
    problem = (
        "The search found no inflation from 1.1 to 20 that gives "
        f"{counted(target.n_clusters, 'cluster')}."
    )
    if target.if_unreachable == "error":
        raise ValueError(
            f"{problem} Set `n_clusters` to a count that it reached, or `if_unreachable` to "
            f"'nearest'. It reached {counts}. The graph has "
            f"{counted(found.n_components, 'connected piece')}, and there cannot be fewer clusters."
        )
    return [f"{problem} The nearest count, {found.chosen.count:,}, was taken."]
