"""The nested validation of rule mining, and the shards that it is put together from."""

import numpy as np
import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_verdict
from q2_patterns.artifacts.storage import Payload
from q2_patterns.inference.harness import Fold
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.held_out import HeldOutScores
from q2_rulemine.algorithms.fold_rules import FoldRules
from q2_rulemine.analyses.mining import MiningShard, RuleScores
from q2_rulemine.analyses.outer_folds import FOREST, RULES

RipperScores = SemanticType("RipperScores")
RipperShard = SemanticType("RipperShard")


def _add_verdicts(payload: Payload) -> None:
    add_verdict(payload, "mcc")
    beats_chance = payload.content["validation"]["verdict"].beats_chance
    payload.content["recommended"] = RULES if beats_chance else None


def _name_the_models(payload: Payload) -> None:
    """Version 1 had the forest's predictions as a field of each fold's rules."""
    content, folds, fold_rules = payload.content, [], []
    for place, old in enumerate(content["folds"]):
        parts = {
            name: payload.read(f"folds.{place}.{name}", np.ndarray)
            for name in old
            if name != "number"
        }
        by_forest = parts.pop("forest")
        rules = FoldRules(old["number"], **parts)
        predictions = {RULES: rules.shares[rules.taken[rules.test]], FOREST: by_forest}
        folds.append(Fold(0, rules.number, rules.test, predictions))
        fold_rules.append(rules)
    content["folds"], content["fold_rules"] = folds, fold_rules
    content["settings"]["ripper"]["equal_classes"] = False


class RipperScoresDirFmt(ResultDirectoryFormat):
    result = RuleScores
    migrations = (_add_verdicts,)


class RipperShardDirFmt(ResultDirectoryFormat):
    result = MiningShard
    migrations = (_name_the_models,)


def register(registry: Registry) -> None:
    registry.result(
        RipperScores,
        RipperScoresDirFmt,
        "Held-out scores of mined rules, a scorecard and a random forest.",
        views={pd.DataFrame: lambda scores: scores.validation.scores, HeldOutScores: lambda s: s},
        metadata=lambda scores: scores.predictions,
        metadata_prefix="rules_",
    )
    registry.result(
        RipperShard, RipperShardDirFmt, "Some of the outer folds and shuffles of rule mining."
    )
