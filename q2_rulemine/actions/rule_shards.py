"""The outer folds and shuffles of rule mining, in parts, and what they add up to."""

import biom
import numpy as np
import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import List

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import require_all_shards, tasks_of_shard
from q2_patterns.runtime.messages import naming_samples
from q2_patterns.runtime.work import parallel_map, single_blas_thread
from q2_patterns.study import open_study
from q2_rulemine.actions.ifs import CURVE
from q2_rulemine.actions.mcfs import IMPORTANCE, NETWORK
from q2_rulemine.actions.ripper import RULE_SET
from q2_rulemine.actions.rule_inputs import ARGUMENTS
from q2_rulemine.algorithms.held_out import HeldOutFold
from q2_rulemine.algorithms.rule_settings import (
    IFSSettings,
    MCFSSettings,
    MiningSettings,
    RipperSettings,
)
from q2_rulemine.analyses.mining import (
    MiningShard,
    RuleScores,
    mining_tasks,
    nested_scores,
    run_fingerprint,
)
from q2_rulemine.analyses.ranking import RankedNetwork, rank, top_columns, training_of
from q2_rulemine.analyses.rule_sets import RuleSet, learn_rules
from q2_rulemine.analyses.selection import SelectionCurve, trace_curve
from q2_rulemine.artifacts.mined_rules import RipperScores, RipperShard
from q2_rulemine.examples import rules as examples

SCORES = Argument(
    RipperScores,
    "The scores of the rules and of a random forest, on samples that took no part in any choice.",
)


@single_blas_thread
def mine_rules_shard(
    table: biom.Table,
    metadata: MetadataColumn,
    subjects: MetadataColumn = None,
    normalization: str = "relative",
    folds: int = IFSSettings.folds,
    max_features: int = IFSSettings.max_features,
    step: int = IFSSettings.step,
    tolerance: float = IFSSettings.tolerance,
    random_subsets: int = IFSSettings.random_subsets,
    permutations: int = 20,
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
) -> MiningShard:
    study = open_study(
        table, metadata, subjects, normalization=normalization, missing_samples=missing_samples
    )
    study.require_folds(folds)
    settings = MiningSettings(
        normalization,
        MCFSSettings(subset_size, draws, splits, balance),
        IFSSettings(max_features, step, folds, float(tolerance), random_subsets),
        RipperSettings(prune, prune_folds, min_covered, optimizations, check_error_rate),
        permutations,
        random_state,
    )
    tasks = tasks_of_shard(mining_tasks(study, settings), shard, n_shards)
    with naming_samples(study.sample_ids):
        done = parallel_map(lambda task: task(), tasks, n_jobs, "Outer folds and shuffles")
    held_out = tuple(part for part in done if isinstance(part, HeldOutFold))
    maxima = np.reshape(done[len(held_out) :], (-1, 2))
    return MiningShard(
        shard, n_shards, run_fingerprint(study, settings), settings, held_out, maxima
    )


@single_blas_thread
def merge_rule_shards(
    table: biom.Table,
    shards: MiningShard,
    metadata: MetadataColumn,
    subjects: MetadataColumn = None,
    missing_samples: str = "error",
    n_jobs: int = 1,
) -> (pd.DataFrame, RuleSet, RuleScores, RankedNetwork, SelectionCurve):  # type: ignore[syntax]
    parts: list[MiningShard] = shards  # type: ignore[assignment]
    require_all_shards((part.shard, part.n_shards, part.fingerprint) for part in parts)
    settings = parts[0].settings
    normalization, seed = settings.normalization, settings.random_state
    study = open_study(
        table, metadata, subjects, normalization=normalization, missing_samples=missing_samples
    )
    if run_fingerprint(study, settings) != parts[0].fingerprint:
        raise ValueError("Give the `table`, `metadata` and `subjects` that the shards were given.")
    training = training_of(study, normalization)
    maxima = np.vstack([part.null_maxima for part in parts])
    network = rank(study, training, settings.mcfs, maxima, settings.permutations, seed, n_jobs)
    ranked = top_columns(study, network.ranking["importance"], settings.ifs.max_features)
    curve = trace_curve(study, training, ranked, settings.ifs, settings.ripper, seed, n_jobs)
    selected = ranked[: int(curve.chosen["n_features"])]
    rules = learn_rules(study, training, selected, settings.ripper, seed)
    folds = sorted((fold for part in parts for fold in part.folds), key=lambda fold: fold.number)
    scores = nested_scores(study, training, folds, rules, seed, n_jobs)
    return network.importance, rules, scores, network, curve


def register(registry: Registry) -> None:
    registry.method(
        mine_rules_shard,
        name="Run part of the folds and shuffles of rule mining",
        description="A step of `mine-rules`, which QIIME 2 can spread over a cluster.",
        arguments=ARGUMENTS,
        outputs={"part": Argument(RipperShard, "This shard's outer folds and shuffles.")},
        citations=["draminski2008", "liu1998", "cohen1995", "breiman2001"],
        examples=[examples.first_of_two_shards],
    )
    registry.method(
        merge_rule_shards,
        name="Finish rule mining from its shards",
        description=(
            "A step of `mine-rules`. Ranks, chooses features and learns rules on all samples, "
            "with the shards' settings, and scores that flow by the shards' outer folds."
        ),
        arguments={"shards": Argument(List[RipperShard], "Every shard of one run.")},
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
