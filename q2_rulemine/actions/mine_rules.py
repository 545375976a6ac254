"""From a table to rules and an accuracy that holds."""

import pandas as pd
from qiime2.plugin import Int, Range, Visualization

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import run_shards
from q2_patterns.report import write_page
from q2_rulemine.actions.ifs import CURVE
from q2_rulemine.actions.mcfs import IMPORTANCE, NETWORK
from q2_rulemine.actions.ripper import RULE_SET
from q2_rulemine.actions.rule_inputs import ARGUMENTS
from q2_rulemine.actions.rule_shards import SCORES
from q2_rulemine.algorithms.rule_settings import IFSSettings, MCFSSettings, RipperSettings
from q2_rulemine.analyses.mining import RuleScores
from q2_rulemine.analyses.ranking import RankedNetwork
from q2_rulemine.analyses.rule_sets import RuleSet
from q2_rulemine.analyses.selection import SelectionCurve
from q2_rulemine.examples import rules as examples
from q2_rulemine.reports.mined_rules import CITATIONS, mined_rules_page, scores_page


def mine_rules(  # type: ignore[no-untyped-def]
    ctx,
    table,
    metadata,
    subjects=None,
    taxonomy=None,
    normalization="relative",
    folds=IFSSettings.folds,
    max_features=IFSSettings.max_features,
    step=IFSSettings.step,
    tolerance=IFSSettings.tolerance,
    random_subsets=IFSSettings.random_subsets,
    permutations=20,
    subset_size=None,
    draws=MCFSSettings.draws,
    splits=MCFSSettings.splits,
    balance=MCFSSettings.balance,
    prune=RipperSettings.prune,
    prune_folds=RipperSettings.prune_folds,
    min_covered=RipperSettings.min_covered,
    optimizations=RipperSettings.optimizations,
    check_error_rate=RipperSettings.check_error_rate,
    missing_samples="error",
    random_state=0,
    n_jobs=1,
    n_shards=1,
):
    # The shards take every other argument as it is, and `run_shards` takes `n_shards`.
    given = {name: value for name, value in locals().items() if name not in ("ctx", "taxonomy")}
    shards = run_shards(ctx.get_action("rulemine", "mine_rules_shard"), **given)
    importance, rules, scores, network, curve = ctx.get_action("rulemine", "merge_rule_shards")(
        table=table,
        metadata=metadata,
        shards=shards,
        subjects=subjects,
        missing_samples=missing_samples,
        n_jobs=n_jobs,
    )
    (page,) = ctx.get_action("rulemine", "plot_mined_rules")(
        rules=rules, scores=scores, network=network, curve=curve, taxonomy=taxonomy
    )
    return importance, rules, scores, page


def plot_mined_rules(
    output_dir: str,
    rules: RuleSet,
    scores: RuleScores,
    network: RankedNetwork,
    curve: SelectionCurve,
    taxonomy: pd.Series = None,
) -> None:
    if list(scores.rule_precision["rule"]) != list(rules.table()["rule"]):
        raise ValueError("`scores` are not those of these `rules`. Give the outputs of one run.")
    write_page(output_dir, "Mined rules", mined_rules_page(rules, scores, network, curve, taxonomy))


def plot_ripper_scores(output_dir: str, scores: RuleScores, taxonomy: pd.Series = None) -> None:
    write_page(output_dir, "How well rules predict", scores_page(scores, taxonomy))


def register(registry: Registry) -> None:
    folds = Argument(Int % Range(2, None), "The number of outer folds, and of folds inside each.")
    registry.pipeline(
        mine_rules,
        name="Turn a table into a few readable rules",
        description=(
            "Ranks the features (`mcfs`), chooses how many to keep (`ifs`) and learns rules from "
            "them (`ripper`). It repeats all three inside each outer fold, so its scores come "
            "from samples that took no part in any choice, and sets a random forest beside them."
        ),
        arguments=ARGUMENTS | {"folds": folds},
        outputs={
            "importance": IMPORTANCE,
            "rules": RULE_SET,
            "scores": SCORES,
            "visualization": Argument(Visualization, "The report."),
        },
        citations=CITATIONS,
        examples=[examples.rules_for_groups],
    )
    results = {"rules": RULE_SET, "scores": SCORES, "network": NETWORK, "curve": CURVE}
    registry.visualizer(
        plot_mined_rules,
        name="Show mined rules with their validation",
        description="The report of `mine-rules`, from the outputs of `merge-rule-shards`.",
        arguments=results,
        citations=CITATIONS,
        examples=[examples.show_mined_rules],
    )
    registry.visualizer(
        plot_ripper_scores,
        name="Show how well mined rules predict",
        description="Nested scores beside a random forest's, and the features that recur.",
        arguments=results,
        citations=["cohen1995", "breiman2001"],
        examples=[examples.show_rule_scores],
    )
