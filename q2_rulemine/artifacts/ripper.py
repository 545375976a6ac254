"""A rule set, with all that prediction needs."""

from pathlib import Path

import numpy as np
import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_patterns.study.training_table import TrainingTable
from q2_rulemine.algorithms.rule_list import class_shares
from q2_rulemine.analyses.prediction import RuleModel
from q2_rulemine.analyses.rule_sets import RuleSet

RipperRuleSet = SemanticType("RipperRuleSet")


def _add_weighed_parts(payload: Payload) -> None:
    """Version 1 weighed every sample the same, and drew single values instead of bins."""
    content = payload.content
    labels = [content["class_names"].index(label) for label in content["labels"]]
    content["probabilities"] = class_shares(labels, payload.read("class_counts", np.ndarray))
    content["spread"] = payload.read("spread", pd.DataFrame).assign(samples=1)
    ids, shares = (payload.read(part, np.ndarray) for part in ("feature_ids", "feature_shares"))
    content["training_table"] = TrainingTable(ids, shares)


class RipperRuleSetDirFmt(ResultDirectoryFormat):
    result = RuleSet
    migrations = (_add_weighed_parts,)

    @staticmethod
    def write_exports(result: RuleSet, folder: Path) -> None:
        (folder / "rules.txt").write_text(result.as_text(), encoding="utf-8")
        (folder / "rules.json").write_text(result.as_json(), encoding="utf-8")


def register(registry: Registry) -> None:
    registry.result(
        RipperRuleSet,
        RipperRuleSetDirFmt,
        "An ordered list of rules, with their normalisation and exact thresholds.",
        views={pd.DataFrame: RuleSet.table, RuleModel: lambda rules: rules},
    )
