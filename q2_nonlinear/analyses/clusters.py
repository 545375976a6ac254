"""Markov clusters of a study's samples, and how they agree with any classes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.settings import DEFAULT_INFLATION, METRICS, GraphSetting, Setting
from q2_nonlinear.analyses.agreement import Agreement, agreement
from q2_nonlinear.analyses.labellings import study_shuffles
from q2_nonlinear.analyses.scoring import sample_map
from q2_nonlinear.analyses.separability import SampleMap
from q2_patterns.results.stored import require_columns, stored
from q2_patterns.runtime.messages import counted, naming_samples
from q2_patterns.study import Record, Study

if TYPE_CHECKING:
    from q2_nonlinear.algorithms.clustering import SampleClusters


@stored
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


@dataclass(frozen=True)
class Target:
    """The number of clusters to search for, or the inflation to use instead."""

    n_clusters: int | None = None
    inflation: float | None = None
    if_unreachable: str = "error"


def find_clusters(
    study: Study,
    normalization: str,
    graph: GraphSetting,
    target: Target,
    permutations: int,
    random_state: int,
    n_jobs: int = 1,
) -> Clustering:
    from q2_nonlinear.algorithms.clustering import cluster_samples

    sought = _target(study, target.n_clusters, target.inflation)
    with naming_samples(study.sample_ids):
        found = cluster_samples(study.normalized(normalization), graph, n_jobs=n_jobs, **sought)
    settings = {"normalisation": normalization, "clustering metric": METRICS[graph.metric]}
    settings |= {"edge transform": graph.transform} if graph.curvilinear else {}
    record = study.record.noting(settings, cautions=_missed(found, target.if_unreachable))
    agreed, record = _agreement(found, study, record, permutations, random_state)
    map_name = Setting("mce", normalization, graph.metric).name
    return _labelled(
        found, study, "MC-MCL" if graph.curvilinear else "MCL", map_name, agreed, record
    )


def _target(study: Study, n_clusters: int | None, inflation: float | None) -> dict[str, Any]:
    if n_clusters is not None and inflation is not None:
        raise ValueError("Give `n_clusters` or `inflation`, not both: each decides the other.")
    if n_clusters is not None:
        return {"n_clusters": n_clusters}
    if inflation is None and "classes" in study.labels:
        return {"n_clusters": len(study.classes.names)}
    return {"inflation": inflation or DEFAULT_INFLATION}


def _missed(found: "SampleClusters", if_unreachable: str) -> list[str]:
    """A caution if the search missed its number of clusters, where that is no error."""
    if found.requested in (None, found.chosen.count):
        return []
    reached = {probe.count: probe.inflation for probe in found.probes}
    counts = ", ".join(f"{count:,} (inflation {reached[count]:g})" for count in sorted(reached))
    problem = (
        "The search found no inflation from 1.1 to 20 that gives "
        f"{counted(found.requested, 'cluster')}."
    )
    if if_unreachable == "error":
        raise ValueError(
            f"{problem} It reached {counts}. The graph has "
            f"{counted(found.n_components, 'connected piece')}, and there cannot be fewer "
            "clusters. Set `n_clusters` to one of those counts, or `if_unreachable` to 'nearest'."
        )
    return [f"{problem} The nearest count, {found.chosen.count:,}, was taken."]


def _agreement(
    found: "SampleClusters", study: Study, record: Record, permutations: int, random_state: int
) -> tuple[Agreement | None, Record]:
    if "classes" not in study.labels:
        return None, record
    shuffles = study_shuffles(study, permutations, random_state)
    agreed = agreement(found.chosen.clusters, study.classes.codes, shuffles)
    return agreed, record.noting({"seed": random_state}, validation=shuffles.description)


def _labelled(
    found: "SampleClusters",
    study: Study,
    method: str,
    map_name: str,
    agreed: Agreement | None,
    record: Record,
) -> Clustering:
    chosen = found.chosen
    # Padded numbers sort as text in the order of their size.
    names = [f"C{number:0{len(str(chosen.count))}}" for number in range(1, chosen.count + 1)]
    samples = pd.DataFrame({"cluster": np.array(names, dtype=object)[chosen.clusters]}, study.index)
    if agreed is not None:
        samples["class"] = study.classes.values
    probes = sorted({(probe.inflation, probe.count) for probe in found.probes})
    cutoff = "none" if found.cutoff is None else f"{found.cutoff:g}"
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
        map=sample_map(map_name, study.index, found.axes),
        record=record.noting(
            {"clustering": method, "inflation": chosen.inflation, "similarity cut-off": cutoff}
        ),
    )
