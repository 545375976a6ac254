"""Feature ranking, rules, scorecards and forests as scikit-learn estimators, without QIIME 2."""

from q2_rulemine.estimators.conditional_forests import (
    ConditionalForestClassifier,
    ConditionalForestRegressor,
)
from q2_rulemine.estimators.rule_learners import MCFS, RipperClassifier, ScorecardClassifier

__all__ = [
    "MCFS",
    "ConditionalForestClassifier",
    "ConditionalForestRegressor",
    "RipperClassifier",
    "ScorecardClassifier",
]
