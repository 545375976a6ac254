"""The outer folds and shuffles of rule mining, in parts, and what they add up to."""

import biom
import pandas as pd
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import List

from q2_patterns.plugin.parameters import Argument, Count
from q2_patterns.plugin.registry import Registry
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study
from q2_rulemine.actions.arguments import RULE_ARGUMENTS, TAXA
from q2_rulemine.actions.ifs import CURVE
from q2_rulemine.actions.mcfs import IMPORTANCE, NETWORK
from q2_rulemine.actions.ripper import RULE_SET
from q2_rulemine.algorithms.settings import (
    PERMUTATIONS,
    IFSSettings,
    MCFSSettings,
    MiningSettings,
    RipperSettings,
    default_folds,
)
from q2_rulemine.analyses.mining import MiningShard, RuleScores, merge_shards, mine_shard
from q2_rulemine.analyses.ranking import RankedNetwork
from q2_rulemine.analyses.rule_sets import RuleSet
from q2_rulemine.analyses.selection import SelectionCurve
from q2_rulemine.artifacts.mined_rules import RipperScores, RipperShard
from q2_rulemine.examples import rules as examples

MINING = RULE_ARGUMENTS | {
    "step": Argument(
        Count,
        "The number of features added between two points of the curve. By default each point has "
        "a quarter more than the last.",
    ),
    "taxonomy": TAXA,
}
SCORES = Argument(
    RipperScores,
    "The scores of the rules, a scorecard and a random forest, on samples that took no part in "
    "any choice.",
)


@single_blas_thread
def _mine_rules_shard(
    table: biom.Table,
    metadata: MetadataColumn,
    subjects: MetadataColumn = None,
    normalization: str = "relative",
    folds: int = None,
    max_features: int = IFSSettings.max_features,
    step: int = None,
    tolerance: float = IFSSettings.tolerance,
    random_subsets: int = IFSSettings.random_subsets,
    permutations: int = PERMUTATIONS,
    subset_size: int = None,
    draws: int = MCFSSettings.draws,
    splits: int = MCFSSettings.splits,
    balance: str = MCFSSettings.balance,
    prune: bool = RipperSettings.prune,
    prune_folds: int = RipperSettings.prune_folds,
    min_covered: int = RipperSettings.min_covered,
    optimizations: int = RipperSettings.optimizations,
    check_error_rate: bool = RipperSettings.check_error_rate,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    shard: int = 0,
    n_shards: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    equal_classes: bool = RipperSettings.equal_classes,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> MiningShard:
    question = Question(
        metadata=metadata,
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
    n_folds = study.fold_count(folds, default_folds(study.design))
    settings = MiningSettings(
        normalization,
        MCFSSettings(subset_size, draws, splits, balance),
        IFSSettings(max_features, step, n_folds, float(tolerance), random_subsets),
        RipperSettings(
            prune, prune_folds, min_covered, optimizations, check_error_rate, equal_classes
        ),
        permutations,
        random_state,
    )
    return mine_shard(study, settings, shard, n_shards, n_jobs)


@single_blas_thread
def _merge_rule_shards(
    table: biom.Table,
    shards: MiningShard,
    metadata: MetadataColumn,
    subjects: MetadataColumn = None,
    missing_samples: str = "error",
    n_jobs: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    taxonomy: pd.Series = None,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> (pd.DataFrame, RuleSet, RuleScores, RankedNetwork, SelectionCurve):  # type: ignore[syntax]
    question = Question(
        metadata=metadata,
        reference_class=reference_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    parts: list[MiningShard] = shards  # type: ignore[assignment]
    normalization = parts[0].settings.normalization
    study = open_study(Dataset.of(table, table_kind), question, normalization)
    mined = merge_shards(study, parts, taxonomy, n_jobs)
    return mined.network.importance, *mined


def register(registry: Registry) -> None:
    registry.method(
        _mine_rules_shard,
        name="Mine rules in some folds and shuffles",
        description="`mine-rules` runs this in parts, which QIIME 2 can spread over a cluster.",
        arguments=MINING,
        outputs={"part": Argument(RipperShard, "This shard's outer folds and shuffles.")},
        citations=["draminski2008", "liu1998", "cohen1995", "breiman2001"],
        examples=[examples.first_of_two_shards],
    )
    registry.method(
        _merge_rule_shards,
        name="Join the folds and shuffles of mined rules",
        description=(
            "`mine-rules` runs this. It ranks, chooses features and learns rules on all samples, "
            "with the shards' settings, and scores that by the shards' outer folds."
        ),
        arguments={
            "shards": Argument(List[RipperShard], "Every shard of one run."),
            "taxonomy": TAXA,
        },
        outputs={
            "importance": IMPORTANCE,
            "rules": RULE_SET,
            "scores": SCORES,
            "network": NETWORK,
            "curve": CURVE,
        },
        citations=["draminski2008", "liu1998", "cohen1995"],
        examples=[examples.merge_two_shards],
    )
