"""From an unlabelled table to its groups, the features behind them, and what goes with those."""

import pandas as pd
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Visualization

from q2_patterns.plugin.parameters import SHARED, Argument, Count
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.messages import counted
from q2_rulemine.actions import association_rules as mining
from q2_rulemine.actions import cforest, kpca, kruskal_wallis, sign_groups
from q2_rulemine.algorithms.settings import MARGINAL, N_TREES
from q2_rulemine.analyses.association_rules import Associations
from q2_rulemine.analyses.cforest import OUT_OF_BAG, ForestScores
from q2_rulemine.analyses.kruskal_wallis import CHI_SQUARE, RankTests
from q2_rulemine.analyses.sign_groups import GROUP, Grouping
from q2_rulemine.examples.unlabelled import explore_without_labels, report_on_separate_steps
from q2_rulemine.reports.kpca_cforest import exploration_findings


def kpca_cforest(  # type: ignore[no-untyped-def]
    ctx,
    table,
    other_table=None,
    taxonomy=None,
    variables=None,
    subjects=None,
    normalization="relative",
    other_normalization="none",
    join_other_table=False,
    kernel="anova",
    sigma="auto",
    degree=1,
    order=1,
    autoscale=True,
    number_of_dimensions="auto",
    min_group_size=sign_groups.MIN_GROUP_SIZE,
    resamples=sign_groups.RESAMPLES,
    permutations=0,
    n_trees=N_TREES,
    mtry=None,
    importance_method=MARGINAL,
    validation=OUT_OF_BAG,
    min_split=None,
    min_bucket=None,
    n_features=kruskal_wallis.TOP_FEATURES,
    quantile=mining.QUANTILE,
    min_support=mining.MIN_SUPPORT,
    min_confidence=mining.MIN_CONFIDENCE,
    min_lift=mining.MIN_LIFT,
    max_q=mining.MAX_Q,
    max_items=1,
    max_rules=mining.MAX_RULES,
    missing_samples="error",
    random_state=0,
    n_jobs=1,
    confounders=None,
    confounder_columns=None,
    depth="match",
    independent_samples=False,
    balance_classes=True,
    table_kind="auto",
    read_depths=None,
):
    common = {
        "table": table,
        "table_kind": table_kind,
        "normalization": normalization,
        "other_normalization": other_normalization,
        "subjects": subjects,
        "confounders": confounders,
        "confounder_columns": confounder_columns,
        "depth": depth,
        "read_depths": read_depths,
        "independent_samples": independent_samples,
        "missing_samples": missing_samples,
        "n_jobs": n_jobs,
    }
    linked = common | {"other_table": other_table, "variables": variables}
    cforest.require_subject_column(validation, subjects)
    pcoa, clusters = ctx.get_action("rulemine", "kpca_groups")(
        **linked,
        join_other_table=join_other_table,
        kernel=kernel,
        sigma=sigma,
        degree=degree,
        order=order,
        autoscale=autoscale,
        number_of_dimensions=number_of_dimensions,
        min_group_size=min_group_size,
        resamples=resamples,
        permutations=permutations,
        random_state=random_state,
    )
    grouping = clusters.view(Grouping)
    if not grouping.record.n_repeats:  # The later steps need not look for subjects again.
        common["independent_samples"] = linked["independent_samples"] = True
    common |= {"other_table": other_table if join_other_table else None}
    common |= {"random_state": random_state}
    common |= {"metadata": _large_groups(grouping), "missing_samples": "ignore"}
    importance, scores = ctx.get_action("rulemine", "cforest")(
        **common,
        n_trees=n_trees,
        mtry=mtry,
        importance_method=importance_method,
        validation=validation,
        min_split=min_split,
        min_bucket=min_bucket,
        balance_classes=balance_classes,
    )
    # These tests only describe, so shuffles would be spent for nothing.
    (tests,) = ctx.get_action("rulemine", "kruskal_wallis")(
        **common,
        importance=importance,
        clusters=clusters,
        n_features=n_features,
        p_value_method=CHI_SQUARE,
    )
    rules, _ = ctx.get_action("rulemine", "association_rules")(
        **linked,
        focus=list(tests.view(RankTests).top_features.index),
        between_blocks=other_table is not None or variables is not None,
        quantile=quantile,
        min_support=min_support,
        min_confidence=min_confidence,
        min_lift=min_lift,
        max_q=max_q,
        max_items=max_items,
        max_rules=max_rules,
    )
    (page,) = ctx.get_action("rulemine", "plot_kpca_cforest")(
        clusters=clusters, scores=scores, tests=tests, rules=rules, taxonomy=taxonomy
    )
    return pcoa, clusters, importance, rules, page


def _large_groups(grouping: Grouping) -> MetadataColumn:
    """The column of groups, without the samples of tiny ones."""
    kept = grouping.labels.drop(grouping.in_tiny_groups)
    if kept.nunique() < 2:
        raise ValueError(
            f"Kernel PCA left {counted(kept.nunique(), 'group')} of `min_group_size` samples, and "
            "two are needed. Lower that or `number_of_dimensions`. If a few outlying samples make "
            "the axes, set `normalization` to 'log-relative' or try another `kernel`."
        )
    return Metadata(kept.to_frame()).get_column(GROUP)


def plot_kpca_cforest(
    output_dir: str,
    clusters: Grouping,
    scores: ForestScores,
    tests: RankTests,
    rules: Associations,
    taxonomy: pd.Series = None,
) -> None:
    for name, samples in (("scores", scores.predictions), ("tests", tests.samples)):
        if (
            "class" not in samples
            or (clusters.labels.reindex(samples.index) != samples["class"]).any()
        ):
            raise ValueError(f"`{name}` are not about these `clusters`. Give those of one run.")
    findings = exploration_findings(clusters, scores, tests, rules, taxonomy)
    title = "Groups, their features and their associations"
    write_report(output_dir, title, *findings, plugin="rulemine", taxonomy=taxonomy)


CITATIONS = [
    *kpca.CITATIONS,
    *("hartigan1985", "hennig2007"),
    *cforest.CITATIONS,
    *("kruskal1952", "agrawal1993"),
]
ARGUMENTS = (
    sign_groups.ARGUMENTS
    | cforest.ARGUMENTS
    | mining.ARGUMENTS
    | {
        "subjects": Argument(
            SHARED["subjects"].type,
            f"{SHARED['subjects'].help} Association rules are then tested within subjects.",
        ),
        "variables": Argument(
            mining.ARGUMENTS["variables"].type,
            "Metadata, such as diet or traits, whose every column is tested between the groups, "
            "gives items for the rules, and can colour the ordination. It may have blanks.",
        ),
        "n_features": Argument(Count, "The number of top features that get box plots and rules."),
    }
)


def register(registry: Registry) -> None:
    registry.pipeline(
        kpca_cforest,
        name="Find groups in an unlabelled table, and explain them",
        description=(
            "Tests for groups among the samples (`kpca-groups`), finds the features behind them "
            "(`cforest`, `kruskal-wallis`), and tests which foods or traits of `other_table` and "
            "`variables` go with them. Rules link the top features to those or, without any, to "
            "the other features (`association-rules`)."
        ),
        arguments=ARGUMENTS,
        outputs={
            "pcoa": kpca.PCOA,
            "clusters": sign_groups.CLUSTERS,
            "importance": cforest.IMPORTANCE,
            "rules": mining.RULES,
            "visualization": Argument(Visualization, "The report."),
        },
        citations=CITATIONS,
        examples=[explore_without_labels],
    )
    registry.visualizer(
        plot_kpca_cforest,
        name="Show groups, their features and their rules in one report",
        description="The report of `kpca-cforest`, from the results of its steps run apart.",
        arguments={
            "clusters": sign_groups.CLUSTERS,
            "scores": cforest.SCORES,
            "tests": kruskal_wallis.TESTS,
            "rules": mining.RULES,
        },
        citations=["shiokawa2018"],
        examples=[report_on_separate_steps],
    )
