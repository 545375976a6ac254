"""`explore`: from one table to one report on whether the groups differ, and how."""

import pandas as pd
from qiime2.plugin import Visualization

from q2_nonlinear.actions import association, clusters, pc_corr, scan
from q2_nonlinear.analyses.association import CommunityTests
from q2_nonlinear.analyses.clusters import Clustering
from q2_nonlinear.analyses.effects import FeatureEffects
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.examples import explore as examples
from q2_nonlinear.reports import explore as report
from q2_patterns.plugin.parameters import SHARED, Argument, Count
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import run_shards
from q2_patterns.report import write_report
from q2_patterns.runtime.shared_work import shared_work
from q2_patterns.study import require_same_inputs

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
    permutations=999,
    missing_samples="error",
    random_state=0,
    n_jobs=1,
    n_shards=1,
    confounders=None,
    confounder_columns=None,
    depth="match",
    independent_samples=False,
    outcome_type="auto",
    time=None,
    table_kind="auto",
    reference_class=None,
    read_depths=None,
    studies=None,
    modifier=None,
):
    if outcome_type == "auto" and positive_class is not None:
        outcome_type = "classes"
    common = {
        "table": table,
        "table_kind": table_kind,
        "metadata": metadata,
        "outcome_type": outcome_type,
        "reference_class": reference_class,
        "subjects": subjects,
        "confounders": confounders,
        "confounder_columns": confounder_columns,
        "depth": depth,
        "read_depths": read_depths,
        "independent_samples": independent_samples,
        "missing_samples": missing_samples,
        "permutations": permutations,
        "random_state": random_state,
        "n_jobs": n_jobs,
    }
    given_distances = {"distance_matrices": distance_matrices, "names": names}
    with shared_work():
        # The quick steps come first, so that their refusals do not wait for the scan.
        tests, effects = ctx.get_action("nonlinear", "associate")(
            **common,
            **given_distances,
            time=time,
            studies=studies,
            modifier=modifier,
            taxonomy=taxonomy,
            positive_class=positive_class,
            normalization="none" if normalization == "none" else "relative",
        )
        # The other steps allow for these columns as confounders.
        common["confounders"], common["confounder_columns"] = association.allowing_also(
            confounders,
            confounder_columns,
            with_other_roles=[metadata, subjects, read_depths],
            groups=studies,
            time=time,
            modifier=modifier,
        )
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
            ctx.get_action("nonlinear", "_scan_shard"),
            n_shards,
            **common,
            **given_distances,
            grid=grid,
            methods=methods,
            normalizations=None if normalization == DEFAULT_NORMALIZATION else [normalization],
            positive_classes=None if positive_class is None else [positive_class],
        )
    pcoa, scores = ctx.get_action("nonlinear", "_merge_scans")(shards=shards)
    (page,) = ctx.get_action("nonlinear", "plot_exploration")(
        scores=scores,
        clusters=found,
        network=network,
        taxonomy=taxonomy,
        tests=tests,
        effects=effects,
    )
    return pcoa, scores, found, network, page


def plot_exploration(
    output_dir: str,
    scores: Separability,
    clusters: Clustering,
    network: PCCorr,
    taxonomy: pd.Series = None,
    tests: CommunityTests = None,
    effects: FeatureEffects = None,
) -> None:
    if (tests is None) != (effects is None):
        raise ValueError("Give both `tests` and `effects` of `associate`, or neither.")
    records = {"scores": scores.record, "clusters": clusters.record, "network": network.record}
    both = None
    if tests is not None and effects is not None:
        both, records = (
            (tests, effects),
            records | {"tests": tests.record, "effects": effects.record},
        )
    require_same_inputs(**records)
    findings = report.findings(scores, clusters, network, taxonomy, both)
    write_report(
        output_dir,
        f"Exploring {scores.record.column}",
        *findings,
        plugin="nonlinear",
        taxonomy=taxonomy,
    )


ARGUMENTS = {
    **{name: scan.ARGUMENTS[name] for name in ("metadata", "names", "methods")},
    "distance_matrices": Argument(
        scan.ARGUMENTS["distance_matrices"].type,
        "Further distances, such as UniFrac. They join the overall test, and are tried with PCoA "
        "and MCE. They are used as they are, so make them from a rarefied table.",
    ),
    **{name: association.ARGUMENTS[name] for name in ("time", "studies", "modifier", "taxonomy")},
    **{name: pc_corr.ARGUMENTS[name] for name in ("component", "centered", "cutoff")},
    "normalization": Argument(
        SHARED["normalization"].type,
        f"{SHARED['normalization'].help} At the default the ordinations try all those of `grid`; "
        "any other serves them, the clusters and the network alone. The overall test takes "
        "proportions unless this is 'none'.",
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
        "The number of clusters to look for; by default, as in `mc-mcl`. If it cannot be "
        "reached, the nearest is taken and the report says so.",
    ),
}
OUTPUTS = scan.OUTPUTS | clusters.OUTPUTS | pc_corr.OUTPUTS


def register(registry: Registry) -> None:
    registry.pipeline(
        explore,
        name="Explore group differences, differential abundance and ordination",
        description=(
            "Takes classes or a number. One report gives a p-value for the whole community and the "
            "features that differ (as `associate` does), the ordination that shows the difference "
            "best, whether the samples form clusters, and the PC-corr network of the features. It "
            "allows for confounders, subjects and read depth."
        ),
        arguments=ARGUMENTS,
        outputs=OUTPUTS | {"visualization": Argument(Visualization, "The report.")},
        citations=[
            "duran2021",
            "cannistraci2013",
            "vandongen2008",
            "ciucci2017",
            *association.CITATIONS,
        ],
        examples=[examples.explore_a_study],
    )
    registry.visualizer(
        plot_exploration,
        name="Show the test, ordinations, clusters and a network in one report",
        description=(
            "The report of `explore`, from its results or those of its steps run apart. With the "
            "`tests` and `effects` of `associate` it leads with those, and otherwise with the "
            "ordinations."
        ),
        arguments=OUTPUTS | association.OUTPUTS,
        citations=["duran2021"],
        examples=[examples.add_names_to_a_report],
    )
