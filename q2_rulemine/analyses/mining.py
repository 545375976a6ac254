"""The outer folds and shuffles of rule mining, in parts, and what they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.design.design import Design, Split
from q2_patterns.inference.harness import Fold, Learner, Task, cross_predict
from q2_patterns.inference.scoring import Validation
from q2_patterns.results.held_out import HeldOutScores
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.shards import require_all_shards, tasks_of_shard
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Study
from q2_patterns.study.record import require_same_study
from q2_rulemine.algorithms.fold_rules import FoldRules, credit_rules, recurrence
from q2_rulemine.algorithms.learners import ForestLearner, MinedRules, RuleMiner
from q2_rulemine.algorithms.rule_list import first_match
from q2_rulemine.algorithms.settings import CardSettings, MiningSettings, default_folds
from q2_rulemine.algorithms.sorted_table import FoldSource, SortedTable
from q2_rulemine.analyses.card_learning import baseline_learners, card_scores, run_card
from q2_rulemine.analyses.outer_folds import (
    CARD,
    FOREST,
    RULES,
    confirmed_scores,
    held_out_calls,
    outer_folds,
)
from q2_rulemine.analyses.ranking import (
    RankedNetwork,
    chance_maxima,
    judged_ranking,
    label_shuffles,
    top_columns,
    training_of,
)
from q2_rulemine.analyses.rule_sets import RuleSet, learn_rules
from q2_rulemine.analyses.scorecards import CardScores
from q2_rulemine.analyses.selection import SelectionCurve, trace_curve


@stored
@dataclass(frozen=True)
class RuleScores(HeldOutScores):
    folds: pd.DataFrame  # fold, n_features, n_rules
    recurrence: pd.DataFrame  # By feature id: selected, in_rules (shares of the folds).
    # A row per delivered rule: rule, folds, held_out, right, precision.
    rule_precision: pd.DataFrame
    # The model to use: `RULES`, `CARD`, or None if neither beats chance.
    recommended: str | None
    scorecard: CardScores | None = None
    # The delivered rules. Scores of 0.2.0 and before have only their text.
    rules: RuleSet | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(self.folds, "folds", "fold", "n_features", "n_rules")
        require_columns(self.recurrence, "features", "selected", "in_rules")
        require_columns(
            self.rule_precision, "rules", "rule", "folds", "held_out", "right", "precision"
        )


@stored
@dataclass(frozen=True)
class MiningShard:
    shard: int
    n_shards: int
    # Of the samples, their design, and the settings.
    fingerprint: str
    settings: MiningSettings
    folds: tuple[Fold, ...]
    fold_rules: tuple[FoldRules, ...]
    # A row per shuffle of the labels: its highest importance and its heaviest edge.
    null_maxima: np.ndarray

    def __post_init__(self) -> None:
        if not 0 <= self.shard < self.n_shards:
            raise ValueError(f"There is no shard {self.shard} among {self.n_shards}.")
        if self.null_maxima.shape[1:] != (2,):
            raise ValueError("Each shuffle must have two maxima.")


class Mined(NamedTuple):
    rules: RuleSet
    scores: RuleScores
    network: RankedNetwork
    curve: SelectionCurve

    def require_one_run(self) -> None:
        require_same_study(**{name: part.record for name, part in self._asdict().items()})
        chosen = self.curve.features[: int(self.curve.chosen["n_features"])]
        if (
            list(self.scores.rule_precision["rule"]) != list(self.rules.table()["rule"])
            or list(self.network.ranking.index[: self.curve.features.size])
            != list(self.curve.features)
            or not set(self.rules.used_features) <= set(chosen)
        ):
            raise ValueError(
                "`rules`, `scores`, `network` and `curve` come from runs with different settings. "
                "Give the outputs of one run."
            )


def mine_shard(
    study: Study, settings: MiningSettings, shard: int = 0, n_shards: int = 1, n_jobs: int = 1
) -> MiningShard:
    seed, source = settings.random_state, FoldSource(study.counts, study.design)
    training = training_of(study, settings.normalization, source)
    tasks = tasks_of_shard(outer_folds(study, settings.ifs.folds, seed), shard, n_shards)
    folds, fold_rules = hold_out(_learners(settings), source, study.design, tasks, seed, n_jobs)
    shuffles = label_shuffles(study.design, settings.permutations, seed)
    # Dealt from the other end, so that shards with no fold get shuffles first.
    labellings = list(shuffles.labels[n_shards - 1 - shard :: n_shards])
    maxima = chance_maxima(training, labellings, settings.mcfs, seed, n_jobs)
    digest = _fingerprint(study, settings)
    return MiningShard(shard, n_shards, digest, settings, tuple(folds), tuple(fold_rules), maxima)


def hold_out(
    learners: dict[str, Learner],
    source: FoldSource,
    design: Design,
    tasks: Sequence[Task],
    seed: int,
    n_jobs: int = 1,
) -> tuple[list[Fold], list[FoldRules]]:
    """The first of `learners` is a `RuleMiner`."""

    def note(mined: MinedRules, _: Any, task: Task) -> FoldRules:
        rules, taken = mined.rules, mined.taken(source.counts)
        return FoldRules(
            task.number, task.split.test, mined.selected, rules.features, taken, rules.shares
        )

    return cross_predict(learners, source, design, tasks, seed, n_jobs, note=note)


def merge_shards(
    study: Study, parts: Sequence[MiningShard], taxonomy: pd.Series | None, n_jobs: int = 1
) -> Mined:
    """Ranks, selects and learns on all samples, and scores that by the shards' outer folds."""
    require_all_shards((part.shard, part.n_shards, part.fingerprint) for part in parts)
    settings, seed = parts[0].settings, parts[0].settings.random_state
    if any(part.settings != settings for part in parts):
        raise ValueError("The shards come from runs with different parameters.")
    if _fingerprint(study, settings) != parts[0].fingerprint:
        raise ValueError(
            "Give the `table`, `metadata`, `subjects`, `confounders` and `depth` that the shards "
            "were given."
        )
    source = FoldSource(study.counts, study.design)
    training = training_of(study, settings.normalization, source)
    shuffles = label_shuffles(study.design, settings.permutations, seed)
    maxima = np.vstack([part.null_maxima for part in parts])
    network = judged_ranking(study, training, settings.mcfs, shuffles, maxima, seed, n_jobs)
    ranked = top_columns(study, network.ranking["importance"], settings.ifs.max_features)
    curve = trace_curve(study, training, ranked, settings.ifs, settings.ripper, seed, n_jobs)
    selected = ranked[: int(curve.chosen["n_features"])]
    rules = learn_rules(study, training, selected, settings.ripper, seed)

    folds = sorted((fold for part in parts for fold in part.folds), key=lambda fold: fold.number)
    fold_rules = sorted((f for part in parts for f in part.fold_rules), key=lambda f: f.number)
    validation, card, recommended = _judge(study, source, folds, settings, taxonomy, n_jobs)
    sizes = [(fold.number + 1, fold.selected.size, len(fold.shares)) for fold in fold_rules]
    described = study.describe_folds(len(folds), default_folds(study.design))
    scores = RuleScores(
        validation=validation,
        predictions=held_out_calls(study, folds, RULES),
        record=study.record.noting(
            {"normalisation": settings.normalization, "seed": seed},
            validation=(
                f"Features were ranked and chosen, and rules learned, again in each fold of "
                f"{described}."
            ),
        ),
        folds=pd.DataFrame(sizes, columns=["fold", "n_features", "n_rules"]),
        recurrence=_recurrence(fold_rules, study.feature_ids),
        rule_precision=_rule_precision(fold_rules, rules, training),
        recommended=recommended,
        scorecard=card,
        rules=rules,
    )
    return Mined(rules, scores, network, curve)


def _judge(
    study: Study,
    source: FoldSource,
    folds: Sequence[Fold],
    settings: MiningSettings,
    taxonomy: pd.Series | None = None,
    n_jobs: int = 1,
) -> tuple[Validation, CardScores, str | None]:
    """Scores the rules beside a scorecard on the same folds, and says which of them to use."""
    seed, everyone = settings.random_state, np.arange(study.design.size)
    tasks = [Task(0, f.number, Split(np.delete(everyone, f.rows), f.rows)) for f in folds]
    normalization = "relative" if NORMALIZATIONS[settings.normalization].depth_free else "none"
    baselines = baseline_learners(study)
    run = run_card(
        study, taxonomy, CardSettings(normalization), tasks, baselines, seed, n_jobs, source
    )
    card = card_scores(study, run, baselines, seed, n_jobs)
    folds = [
        replace(fold, predictions=fold.predictions | {CARD: other.predictions[CARD]})
        for fold, other in zip(folds, run.folds, strict=True)
    ]
    learners = _learners(settings) | {CARD: run.learner}
    validation = confirmed_scores(learners, source, study.design, folds, "mcc", seed, n_jobs)
    assert validation.verdict is not None
    usable = {RULES: validation.verdict.beats_chance, CARD: card.beats_chance}
    calls = {name: validation.score("mcc", name)["value"] for name in usable if usable[name]}
    return validation, card, max(calls, key=calls.__getitem__, default=None)


def _learners(settings: MiningSettings) -> dict[str, Learner]:
    return {RULES: RuleMiner(settings), FOREST: ForestLearner(settings.normalization)}


def _fingerprint(study: Study, settings: MiningSettings) -> str:
    """Not the record's, so that shards of version 1 still match their tables."""
    design, subjects = study.design, study.labels.get("subjects")
    samples = study.sample_ids, study.feature_ids, study.counts, study.classes.values
    confounders = [design.strata, design.confounders.columns] if design.adjusted else []
    return fingerprint(*samples, subjects and subjects.codes, settings, *confounders)


def _recurrence(folds: Sequence[FoldRules], feature_ids: np.ndarray) -> pd.DataFrame:
    shares = {
        "in_rules": recurrence([fold.in_rules for fold in folds], feature_ids.size),
        "selected": recurrence([fold.selected for fold in folds], feature_ids.size),
    }
    table = pd.DataFrame(shares, index=pd.Index(feature_ids, name="id"))
    return table[table["selected"] > 0].sort_values(list(shares), ascending=False)


def _rule_precision(
    folds: Sequence[FoldRules], rules: RuleSet, training: SortedTable
) -> pd.DataFrame:
    taken = first_match(rules.by_column(), training.values)
    credit = credit_rules(folds, taken, np.array(rules.label_codes), training.classes)
    table = pd.DataFrame(credit, columns=["folds", "held_out", "right"])
    table.insert(0, "rule", rules.table()["rule"])
    return table.assign(precision=table["right"] / table["held_out"])
