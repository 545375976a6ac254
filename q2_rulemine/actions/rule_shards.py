"""The outer folds and shuffles of rule mining, in parts, and what they add up to."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import biom
import numpy as np
import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import List

from q2_patterns.plugin.examples import example_study, run_example
from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import require_all_shards, tasks_of_shard
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import naming_samples
from q2_patterns.runtime.work import parallel_map, single_blas_thread
from q2_patterns.stats.scoring import validate
from q2_patterns.study import Study, open_study
from q2_rulemine.actions.ifs import CURVE, describe_folds, trace_curve
from q2_rulemine.actions.mcfs import IMPORTANCE, NETWORK, rank
from q2_rulemine.actions.ripper import RULE_SET, learn_rules
from q2_rulemine.actions.rule_inputs import ARGUMENTS, top_columns, training_of
from q2_rulemine.algorithms.held_out import HeldOutFold, credit_rules, pooled, recurrence
from q2_rulemine.algorithms.rule_list import first_match
from q2_rulemine.algorithms.rule_settings import (
    IFSSettings,
    MCFSSettings,
    MiningSettings,
    RipperSettings,
)
from q2_rulemine.algorithms.training import Training
from q2_rulemine.artifacts.ifs import SelectionCurve
from q2_rulemine.artifacts.mcfs import RankedNetwork
from q2_rulemine.artifacts.mined_rules import (
    FOREST,
    RULES,
    MiningShard,
    RipperScores,
    RipperShard,
    RuleScores,
)
from q2_rulemine.artifacts.ripper import RuleSet

SCORES = Argument(
    RipperScores,
    "The scores of the rules and of a random forest, on samples that took no part in any choice.",
)
# Keeps the usage examples quick.
SMALL_RUN = {"folds": 3, "draws": 10, "max_features": 10, "random_subsets": 20}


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
    tasks = tasks_of_shard(_tasks(study, settings), shard, n_shards)
    with naming_samples(study.sample_ids):
        done = parallel_map(lambda task: task(), tasks, n_jobs, "Outer folds and shuffles")
    held_out = tuple(part for part in done if isinstance(part, HeldOutFold))
    maxima = np.reshape(done[len(held_out) :], (-1, 2))
    return MiningShard(shard, n_shards, _fingerprint(study, settings), settings, held_out, maxima)


def _tasks(study: Study, settings: MiningSettings) -> list[Callable[[], Any]]:
    """The outer folds, then the shuffles."""
    from q2_rulemine.algorithms.mcfs import label_shuffles, largest_by_chance
    from q2_rulemine.algorithms.nested import hold_out, outer_splits

    training, seed = training_of(study, settings.normalization), settings.random_state
    labels = training.classes, training.subjects
    folds = [
        functools.partial(hold_out, study.counts, *labels, settings, number, split)
        for number, split in enumerate(outer_splits(*labels, settings))
    ]
    shuffles = [
        functools.partial(largest_by_chance, training, shuffled, settings.mcfs, seed)
        for shuffled in label_shuffles(training, settings.permutations, seed).labels
    ]
    return [*folds, *shuffles]


def _fingerprint(study: Study, settings: MiningSettings) -> str:
    ids = study.sample_ids, study.feature_ids
    return fingerprint(*ids, study.counts, study.classes.values, study.subjects, settings)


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
    if _fingerprint(study, settings) != parts[0].fingerprint:
        raise ValueError("Give the `table`, `metadata` and `subjects` that the shards were given.")
    training = training_of(study, normalization)
    maxima = np.vstack([part.null_maxima for part in parts])
    network = rank(study, training, settings.mcfs, maxima, settings.permutations, seed, n_jobs)
    ranked = top_columns(study, network.ranking["importance"], settings.ifs.max_features)
    curve = trace_curve(study, training, ranked, settings.ifs, settings.ripper, seed, n_jobs)
    selected = ranked[: int(curve.chosen["n_features"])]
    rules = learn_rules(study, training, selected, settings.ripper, seed)
    folds = sorted((fold for part in parts for fold in part.folds), key=lambda fold: fold.number)
    scores = _scores(study, training, folds, rules, seed, n_jobs)
    return network.importance, rules, scores, network, curve


def _scores(
    study: Study,
    training: Training,
    folds: Sequence[HeldOutFold],
    rules: RuleSet,
    seed: int,
    n_jobs: int,
) -> RuleScores:
    classes, names = study.classes.codes, np.array(study.classes.names, dtype=object)
    by_rules, by_forest = pooled(folds)
    models = {RULES: by_rules, FOREST: by_forest}
    fold_of_sample = np.empty(classes.size, dtype=np.int64)
    for fold in folds:
        fold_of_sample[fold.test] = fold.number + 1
    predicted = names[by_rules.argmax(axis=1)]
    predictions = {"fold": fold_of_sample, "class": names[classes], "predicted": predicted}
    sizes = [(fold.number + 1, fold.selected.size, len(fold.shares)) for fold in folds]
    validation = (
        f"Nested cross-validation on {describe_folds(study, len(folds))}. Features were ranked "
        "and chosen, and rules learned, again inside each."
    )
    return RuleScores(
        validation=validate(
            models, classes, list(names), study.subjects, random_state=seed, n_jobs=n_jobs
        ),
        predictions=pd.DataFrame(predictions, index=study.index),
        folds=pd.DataFrame(sizes, columns=["fold", "n_features", "n_rules"]),
        recurrence=_recurrence(folds, study.feature_ids),
        rule_precision=_rule_precision(folds, rules, training),
        record=study.record.noting(
            {"normalisation": training.normalizer.name, "seed": seed}, validation=validation
        ),
    )


def _recurrence(folds: Sequence[HeldOutFold], feature_ids: np.ndarray) -> pd.DataFrame:
    shares = {
        "in_rules": recurrence([fold.in_rules for fold in folds], feature_ids.size),
        "selected": recurrence([fold.selected for fold in folds], feature_ids.size),
    }
    table = pd.DataFrame(shares, index=pd.Index(feature_ids, name="id"))
    return table[table["selected"] > 0].sort_values(list(shares), ascending=False)


def _rule_precision(
    folds: Sequence[HeldOutFold], rules: RuleSet, training: Training
) -> pd.DataFrame:
    taken = first_match(rules.by_column(), training.values)
    credit = credit_rules(folds, taken, np.array(rules.label_codes), training.classes)
    table = pd.DataFrame(credit, columns=["folds", "held_out", "right"])
    table.insert(0, "rule", rules.table()["rule"])
    return table.assign(precision=table["right"] / table["held_out"])


def _shard_example(use: Any, study: dict[str, Any], shard: int) -> Any:
    (part,) = run_example(
        use,
        "rulemine",
        "mine_rules_shard",
        f"part=part_{shard}",
        **study,
        **SMALL_RUN,
        shard=shard,
        n_shards=2,
    )
    return part


def first_of_two_shards(use: Any) -> None:
    _shard_example(use, example_study(use), 0).assert_output_type("RipperShard")


def merge_example(use: Any) -> Any:
    study = example_study(use)
    shards = [_shard_example(use, study, shard) for shard in range(2)]
    outputs = "importance rules scores network curve"
    return run_example(use, "rulemine", "merge_rule_shards", outputs, **study, shards=shards)


def merge_two_shards(use: Any) -> None:
    merged = merge_example(use)
    merged.rules.assert_output_type("RipperRuleSet")
    merged.scores.assert_has_line_matching("validation.scores.tsv", r"rules\tmcc\t(0\.[6-9]|1)")


def register(registry: Registry) -> None:
    registry.method(
        mine_rules_shard,
        name="Run part of the folds and shuffles of rule mining",
        description="A step of `mine-rules`, which QIIME 2 can spread over a cluster.",
        arguments=ARGUMENTS,
        outputs={"part": Argument(RipperShard, "This shard's outer folds and shuffles.")},
        citations=["draminski2008", "liu1998", "cohen1995", "breiman2001"],
        examples=[first_of_two_shards],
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
        examples=[merge_two_shards],
    )
