"""Markov clusters of samples, and their page."""

import biom
from q2_types.sample_data import SampleData
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Bool, Float, Range

from q2_nonlinear.actions import ordination
from q2_nonlinear.algorithms.settings import TRANSFORMS, GraphSetting
from q2_nonlinear.analyses.clusters import Clustering, ClusterTarget, find_clusters
from q2_nonlinear.artifacts.clusters import MarkovClusters
from q2_nonlinear.examples import clusters as examples
from q2_nonlinear.reports import clusters as report
from q2_patterns.plugin.parameters import Argument, Column, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study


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
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    outcome_type: str = "auto",
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> Clustering:
    question = Question(
        metadata=metadata,
        outcome_type=outcome_type,
        reference_class=reference_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    study = open_study(Dataset.of(table, table_kind), question, normalization)
    graph = GraphSetting(metric, curvilinear, sparsify, transform)
    target = ClusterTarget(n_clusters, inflation, if_unreachable)
    return find_clusters(study, normalization, graph, target, permutations, random_state, n_jobs)


def plot_clusters(output_dir: str, clusters: Clustering) -> None:
    write_report(output_dir, "Markov clusters", report.finding(clusters), plugin="nonlinear")


ARGUMENTS = {
    "metadata": Argument(
        Column,
        "Classes or a number to compare the clusters with. They affect only how many clusters are "
        "sought, and whether read depths are matched. It may hold other samples too.",
    ),
    "n_clusters": Argument(
        Count,
        "Search for the inflation that gives this many clusters. With neither this nor "
        "`inflation`: about one for each class, or each quartile of a number, in each of a few "
        "batches; without `metadata`, whatever inflation 2 gives.",
    ),
    "inflation": Argument(
        Float % Range(1.01, 100, inclusive_end=True), "A higher one gives more, smaller clusters."
    ),
    "if_unreachable": Argument(
        one_of(["error", "nearest"]),
        "If the search misses `n_clusters`: stop and name the counts that it reached, or take the "
        "nearest and say so in the report.",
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
        name="Cluster samples into community types (MC-MCL)",
        description=(
            "Minimum curvilinear Markov clustering looks for enterotypes and the like. It clusters "
            "samples by where random walks on their similarities get trapped, and tests whether "
            "the samples fall into groups at all, and whether the clusters go with any classes or "
            "number. See the result with `plot-clusters`."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS,
        citations=["duran2021", "vandongen2008", "hartigan1985"],
        examples=[examples.find_two_clusters],
    )
    registry.visualizer(
        plot_clusters,
        name="Show Markov clusters",
        description="The clusters on a map and against any classes, and how they were found.",
        arguments={"clusters": Argument(SampleData[MarkovClusters], "From `mc-mcl`.")},
        citations=["duran2021"],
        examples=[examples.show_clusters],
    )
