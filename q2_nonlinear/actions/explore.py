"""`explore`: the paper's flow, from one table to one report."""

import pandas as pd
from qiime2.plugin import Visualization

from q2_nonlinear.actions import clusters, pc_corr, scan
from q2_nonlinear.analyses.clusters import Clustering
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.examples import explore as examples
from q2_nonlinear.reports import explore as report
from q2_patterns.plugin.parameters import SHARED, Argument, Count
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import run_shards
from q2_patterns.report import write_report

DEFAULT_NORMALIZATION = "log-relative"


def explore(  # type: ignore[no-untyped-def]
    ctx,
    table,
    metadata,
    distance_matrices=None,
    taxonomy=None,
    subjects=None,
    names=None,
    normalization=DEFAULT_NORMALIZATION,
    grid="depth-free",
    methods=None,
    positive_class=None,
    n_clusters=None,
    component="auto",
    centered=True,
    cutoff=0.5,
    permutations=1000,
    missing_samples="error",
    random_state=0,
    n_jobs=1,
    n_shards=1,
):
    common = {"table": table, "metadata": metadata, "subjects": subjects, "n_jobs": n_jobs}
    common |= {"permutations": permutations, "random_state": random_state}
    common |= {"missing_samples": missing_samples, "outcome_type": "classes"}
    # The quick steps come first, so that their refusals do not wait for the scan.
    (network,) = ctx.get_action("nonlinear", "pc_corr")(
        **common,
        normalization=normalization,
        component=component,
        centered=centered,
        cutoff=cutoff,
        positive_class=positive_class,
    )
    (found,) = ctx.get_action("nonlinear", "mc_mcl")(
        **common, normalization=normalization, n_clusters=n_clusters, if_unreachable="nearest"
    )
    shards = run_shards(
        ctx.get_action("nonlinear", "scan_shard"),
        n_shards,
        **common,
        distance_matrices=distance_matrices,
        names=names,
        grid=grid,
        methods=methods,
        normalizations=None if normalization == DEFAULT_NORMALIZATION else [normalization],
        positive_classes=None if positive_class is None else [positive_class],
    )
    pcoa, scores = ctx.get_action("nonlinear", "merge_scans")(shards=shards)
    (page,) = ctx.get_action("nonlinear", "plot_exploration")(
        scores=scores, clusters=found, network=network, taxonomy=taxonomy
    )
    return pcoa, scores, found, network, page


def plot_exploration(
    output_dir: str,
    scores: Separability,
    clusters: Clustering,
    network: PCCorr,
    taxonomy: pd.Series = None,
) -> None:
    findings = report.findings(scores, clusters, network, taxonomy)
    write_report(output_dir, f"Exploring {scores.record.column}", *findings, plugin="nonlinear")


ARGUMENTS = {
    **{name: scan.ARGUMENTS[name] for name in ("distance_matrices", "names", "methods")},
    **{name: pc_corr.ARGUMENTS[name] for name in ("component", "centered", "cutoff")},
    "normalization": Argument(
        SHARED["normalization"].type,
        f"{SHARED['normalization'].help} At the default the ordinations try all those of `grid`; "
        "any other serves every step alone.",
    ),
    "grid": Argument(
        scan.ARGUMENTS["grid"].type,
        "The ordinations to compare. 'depth-free': PCA, PCoA and MCE, on values that a sample's "
        "total does not affect. 'paper': every method on the paper's normalisations, which is slow "
        "above a few hundred samples.",
    ),
    "positive_class": pc_corr.ARGUMENTS["positive_class"],
    "n_clusters": Argument(
        Count,
        "The number of clusters to look for; by default, that of the classes. If it cannot be "
        "reached, the nearest is taken and the report says so.",
    ),
}
OUTPUTS = scan.OUTPUTS | clusters.OUTPUTS | pc_corr.OUTPUTS


def register(registry: Registry) -> None:
    registry.pipeline(
        explore,
        name="Find and explain the differences between classes",
        description=(
            "Finds the ordination that separates the classes best, checks whether unsupervised "
            "clusters agree with them, and builds the PC-corr network of the features behind the "
            "difference. Each p-value allows for the choices of its step. One report shows it all."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS | {"visualization": Argument(Visualization, "The report.")},
        citations=["duran2021", "cannistraci2013", "vandongen2008", "ciucci2017"],
        examples=[examples.explore_a_study],
    )
    registry.visualizer(
        plot_exploration,
        name="Show ordinations, clusters and a network in one report",
        description="The report of `explore`, from its results or those of its steps run apart.",
        arguments=OUTPUTS,
        citations=["duran2021"],
        examples=[examples.add_names_to_a_report],
    )
