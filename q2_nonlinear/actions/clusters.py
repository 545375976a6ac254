"""Markov clusters of samples, and their page."""

from typing import TYPE_CHECKING, Any

import biom
import numpy as np
import pandas as pd
from q2_types.sample_data import SampleData
from qiime2 import MetadataColumn
from qiime2.plugin import Bool, Float, Range

from q2_nonlinear.actions import ordination
from q2_nonlinear.actions.labellings import study_shuffles
from q2_nonlinear.actions.scoring import sample_map
from q2_nonlinear.algorithms.agreement import Agreement, agreement
from q2_nonlinear.algorithms.settings import METRICS, TRANSFORMS, Setting
from q2_nonlinear.artifacts.clusters import Clustering, MarkovClusters
from q2_nonlinear.reports import clusters as report
from q2_patterns.plugin.examples import example_study, run_example, show_example
from q2_patterns.plugin.parameters import Argument, Column, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import counted, naming_samples
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Record, Study, open_study

if TYPE_CHECKING:
    from q2_nonlinear.algorithms.clustering import SampleClusters

DEFAULT_INFLATION = 2.0


@single_blas_thread
def mc_mcl(
    table: biom.Table,
    metadata: MetadataColumn = None,
    subjects: MetadataColumn = None,
    n_clusters: int = None,
    inflation: float = None,
    if_unreachable: str = "error",
    curvilinear: bool = True,
    sparsify: bool = True,
    normalization: str = "log-relative",
    metric: str = "pearson",
    transform: str = "none",
    permutations: int = 1000,
    random_state: int = 0,
    missing_samples: str = "error",
    n_jobs: int = 1,
) -> Clustering:
    from q2_nonlinear.algorithms.clustering import cluster_samples

    study = open_study(
        table, metadata, subjects, normalization=normalization, missing_samples=missing_samples
    )
    target = _target(study, n_clusters, inflation)
    with naming_samples(study.sample_ids):
        found = cluster_samples(
            study.normalized(normalization),
            metric,
            curvilinear=curvilinear,
            sparsify=sparsify,
            transform=transform,
            n_jobs=n_jobs,
            **target,
        )
    settings = {"normalisation": normalization, "clustering metric": METRICS[metric]}
    settings |= {"edge transform": transform} if curvilinear else {}
    record = study.record.noting(settings, cautions=_missed(found, if_unreachable))
    agreed, record = _agreement(found, study, record, permutations, random_state)
    map_name = Setting("mce", normalization, metric).name
    return _labelled(found, study, "MC-MCL" if curvilinear else "MCL", map_name, agreed, record)


def plot_clusters(output_dir: str, clusters: Clustering) -> None:
    write_page(output_dir, "Markov clusters", report.page(clusters))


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


def _example_clusters(use: Any) -> Any:
    arguments = {**example_study(use), "n_clusters": 2, "permutations": 99}
    return run_example(use, "nonlinear", "mc_mcl", "clusters", **arguments)[0]


def find_two_clusters(use: Any) -> None:
    clusters = _example_clusters(use)
    clusters.assert_output_type("SampleData[MarkovClusters]")
    clusters.assert_has_line_matching("sizes.tsv", r"C2\t\d+")


def show_clusters(use: Any) -> None:
    show_example(use, "nonlinear", "plot_clusters", clusters=_example_clusters(use))


ARGUMENTS = {
    "metadata": Argument(
        Column,
        "Classes to compare the clusters with. Only their number can affect the clusters. It may "
        "hold other samples too.",
    ),
    "n_clusters": Argument(
        Count,
        "Search for the inflation that gives this many clusters. With neither this nor "
        "`inflation`: as many as there are classes or, without classes, inflation 2.",
    ),
    "inflation": Argument(
        Float % Range(1.01, 100, inclusive_end=True), "A higher one gives more, smaller clusters."
    ),
    "if_unreachable": Argument(
        one_of(["error", "nearest"]),
        "If the search misses the number of clusters: stop and name the counts that it reached, "
        "or take the nearest and say so in the report.",
    ),
    "curvilinear": Argument(
        Bool, "Measure distances along the spanning tree (MC-MCL), or directly (plain MCL)."
    ),
    "sparsify": Argument(
        Bool, "Subtract from all similarities the highest cut-off that keeps the samples connected."
    ),
    "metric": ordination.ARGUMENTS["metric"],
    "transform": Argument(
        one_of(TRANSFORMS), f"{ordination.ARGUMENTS['transform'].help} Plain MCL has no use for it."
    ),
}
OUTPUTS = {
    "clusters": Argument(
        SampleData[MarkovClusters], "Each sample's cluster, C1 the largest. Usable as metadata."
    )
}


def register(registry: Registry) -> None:
    registry.method(
        mc_mcl,
        name="Minimum curvilinear Markov clustering",
        description=(
            "Clusters samples by where random walks on their similarities get trapped, and tests "
            "whether the clusters agree with any classes. See the result with `plot-clusters`."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS,
        citations=["duran2021", "vandongen2008"],
        examples=[find_two_clusters],
    )
    registry.visualizer(
        plot_clusters,
        name="Show Markov clusters",
        description="The clusters on a map and against any classes, and how they were found.",
        arguments={"clusters": Argument(SampleData[MarkovClusters], "From `mc-mcl`.")},
        citations=["duran2021"],
        examples=[show_clusters],
    )
