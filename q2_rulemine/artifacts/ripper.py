"""A rule set, with all that prediction needs."""

from pathlib import Path

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.rule_sets import RuleSet

RipperRuleSet = SemanticType("RipperRuleSet")


class RipperRuleSetDirFmt(ResultDirectoryFormat):
    result = RuleSet

    @staticmethod
    def write_exports(result: RuleSet, folder: Path) -> None:
        (folder / "rules.txt").write_text(result.as_text(), encoding="utf-8")
        (folder / "rules.json").write_text(result.as_json(), encoding="utf-8")


def register(registry: Registry) -> None:
    registry.result(
        RipperRuleSet,
        RipperRuleSetDirFmt,
        "An ordered list of rules, with their normalisation and exact thresholds.",
        views={pd.DataFrame: RuleSet.table},
    )
