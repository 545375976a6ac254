"""From a table to rules and an accuracy that holds."""

import pandas as pd
from qiime2.plugin import Visualization

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import run_shards
from q2_patterns.report import write_report
from q2_patterns.results.held_out import HeldOutScores
from q2_patterns.runtime.shared_work import shared_work
from q2_rulemine.actions.ifs import CURVE
from q2_rulemine.actions.mcfs import IMPORTANCE, NETWORK
from q2_rulemine.actions.ripper import RULE_SET
from q2_rulemine.actions.rule_shards import MINING, SCORES
from q2_rulemine.algorithms.settings import (
    PERMUTATIONS,
    IFSSettings,
    MCFSSettings,
    RipperSettings,
)
from q2_rulemine.analyses.mining import Mined, RuleScores
from q2_rulemine.analyses.ranking import RankedNetwork
from q2_rulemine.analyses.rule_sets import RuleSet
from q2_rulemine.analyses.scorecards import CardScores
from q2_rulemine.analyses.selection import SelectionCurve
from q2_rulemine.artifacts.mined_rules import RipperScores
from q2_rulemine.artifacts.scorecard import RuleScorecardScores
from q2_rulemine.examples import rules as examples
from q2_rulemine.reports.mined_rules import mined_findings, rule_scores_findings
from q2_rulemine.reports.scorecard import card_scores_finding
from q2_rulemine.reports.wording import gap_finding

CITATIONS = ["chen2019", "draminski2008", "liu1998", "cohen1995", "friedman2001", "breiman2001"]


def mine_rules(  # type: ignore[no-untyped-def]
    ctx,
    table,
    metadata,
    subjects=None,
    taxonomy=None,
    normalization="relative",
    folds=None,
    max_features=IFSSettings.max_features,
    step=None,
    tolerance=IFSSettings.tolerance,
    random_subsets=IFSSettings.random_subsets,
    permutations=PERMUTATIONS,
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
    confounders=None,
    confounder_columns=None,
    depth="match",
    independent_samples=False,
    equal_classes=RipperSettings.equal_classes,
    table_kind="auto",
    reference_class=None,
    read_depths=None,
):
    study = {
        "table": table,
        "table_kind": table_kind,
        "metadata": metadata,
        "reference_class": reference_class,
        "subjects": subjects,
        "confounders": confounders,
        "confounder_columns": confounder_columns,
        "depth": depth,
        "read_depths": read_depths,
        "independent_samples": independent_samples,
        "missing_samples": missing_samples,
        "n_jobs": n_jobs,
    }
    with shared_work():
        shards = run_shards(
            ctx.get_action("rulemine", "_mine_rules_shard"),
            n_shards,
            **study,
            normalization=normalization,
            folds=folds,
            max_features=max_features,
            step=step,
            tolerance=tolerance,
            random_subsets=random_subsets,
            permutations=permutations,
            subset_size=subset_size,
            draws=draws,
            splits=splits,
            balance=balance,
            prune=prune,
            prune_folds=prune_folds,
            min_covered=min_covered,
            optimizations=optimizations,
            check_error_rate=check_error_rate,
            random_state=random_state,
            equal_classes=equal_classes,
        )
        importance, rules, scores, network, curve = ctx.get_action(
            "rulemine", "_merge_rule_shards"
        )(**study, shards=shards, taxonomy=taxonomy)
    (page,) = ctx.get_action("rulemine", "_plot_mined_rules")(
        rules=rules, scores=scores, network=network, curve=curve, taxonomy=taxonomy
    )
    return importance, rules, scores, page


def _plot_mined_rules(
    output_dir: str,
    rules: RuleSet,
    scores: RuleScores,
    network: RankedNetwork,
    curve: SelectionCurve,
    taxonomy: pd.Series = None,
) -> None:
    mined = Mined(rules, scores, network, curve)
    mined.require_one_run()
    findings = *mined_findings(mined, taxonomy), gap_finding(rules.feature_ids, taxonomy)
    write_report(
        output_dir,
        f"Rules for {rules.record.column}",
        *findings,
        plugin="rulemine",
        taxonomy=taxonomy,
    )


def plot_ripper_scores(output_dir: str, scores: HeldOutScores, taxonomy: pd.Series = None) -> None:
    if isinstance(scores, CardScores):
        title, findings = "Scorecard", [card_scores_finding(scores, taxonomy)]
        features = scores.card.training_table.feature_ids
    elif isinstance(scores, RuleScores):
        title, findings = "Rules", rule_scores_findings(scores, taxonomy)
        features = scores.recurrence.index
    title += f" for {scores.record.column}"
    write_report(
        output_dir,
        title,
        *findings,
        gap_finding(features, taxonomy),
        plugin="rulemine",
        taxonomy=taxonomy,
    )


def register(registry: Registry) -> None:
    registry.pipeline(
        mine_rules,
        name="Turn a table into a few readable, cross-validated rules",
        description=(
            "Ranks the features (`mcfs`), chooses how many to keep (`ifs`) and learns rules from "
            "them (`ripper`). It repeats all three inside each outer fold, so its scores come "
            "from samples that took no part in any choice. It sets a scorecard and a random forest "
            "beside the rules, and says which to use."
        ),
        arguments=MINING,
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
        _plot_mined_rules,
        name="Show mined rules",
        description="`mine-rules` runs this for its report, from `_merge-rule-shards`.",
        arguments=results,
        citations=CITATIONS,
        examples=[examples.show_mined_rules],
    )
    either_scores = Argument(
        RipperScores | RuleScorecardScores, "From `mine-rules` or `scorecard`."
    )
    registry.visualizer(
        plot_ripper_scores,
        name="Show how well mined rules or a scorecard predict",
        description="Held-out scores beside a random forest's, any scorecard, and what recurs.",
        arguments={"scores": either_scores},
        citations=["cohen1995", "breiman2001"],
        examples=[examples.show_rule_scores, examples.show_card_scores],
    )
