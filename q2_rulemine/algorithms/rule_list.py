"""An ordered list of rules, and how it is applied."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from q2_patterns.data.normalization import Matrix
from q2_patterns.runtime.memory import dense

COMPARISONS = {"<=": np.less_equal, ">=": np.greater_equal, ">": np.greater}


class Condition(NamedTuple):
    feature: int
    operator: str  # One of `COMPARISONS`.
    threshold: float


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    label: int


def conditions_met(conditions: Sequence[Condition], values: Matrix) -> np.ndarray:
    """Conditions x samples."""
    columns = dense(values[:, [condition.feature for condition in conditions]]).T
    met = [
        COMPARISONS[c.operator](x, c.threshold) for c, x in zip(conditions, columns, strict=True)
    ]
    return np.array(met, dtype=bool).reshape(len(conditions), values.shape[0])


def merge_conditions(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """Keeps the tightest of the conditions that bound one feature from one side."""
    tightest: dict[tuple[int, str], float] = {}
    for feature, operator, threshold in conditions:
        tighter = max if operator == ">=" else min
        tightest[feature, operator] = tighter(
            threshold, tightest.get((feature, operator), threshold)
        )
    return tuple(Condition(*side, threshold) for side, threshold in tightest.items())


def first_match(rules: Sequence[Sequence[Condition]], values: Matrix) -> np.ndarray:
    """The number of the first rule whose conditions each sample meets. The last has none."""
    met = conditions_met([condition for rule in rules for condition in rule], values)
    by_rule = np.split(met, np.cumsum([len(rule) for rule in rules[:-1]], dtype=np.int64))
    return np.argmax([own.all(axis=0) for own in by_rule], axis=0)


def class_shares(labels: Sequence[int] | np.ndarray, mix: np.ndarray) -> np.ndarray:
    """Each rule's class probabilities. One that took no sample is sure of its own class."""
    counts = np.where(mix.any(axis=1, keepdims=True), mix, np.eye(mix.shape[1])[labels])
    return counts / counts.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class FittedRules:
    conditions: list[tuple[Condition, ...]]
    labels: np.ndarray
    # The training samples of each class (columns) that each rule (rows) took.
    mix: np.ndarray
    shares: np.ndarray

    @property
    def features(self) -> np.ndarray:
        used = {condition.feature for rule in self.conditions for condition in rule}
        return np.array(sorted(used), dtype=np.int64)


def tidy_rules(
    rules: Sequence[Rule], values: Matrix, classes: np.ndarray, weights: np.ndarray, n_classes: int
) -> FittedRules:
    """Drops what cannot affect a prediction, and labels each rule by the class that it predicts."""
    reachable = rules[: 1 + [rule.conditions for rule in rules].index(())]
    conditions = [merge_conditions(rule.conditions) for rule in reachable]
    cells, shape = first_match(conditions, values) * n_classes + classes, (-1, n_classes)
    mix = np.bincount(cells, minlength=len(reachable) * n_classes).reshape(shape)
    weighed = np.bincount(cells, weights, mix.size).reshape(shape)
    # Rounded, so that classes of equal weight tie. The one with more samples then has the rule.
    shares = class_shares([rule.label for rule in reachable], weighed).round(12)
    leading = shares == shares.max(axis=1, keepdims=True)
    return FittedRules(conditions, np.where(leading, mix, -1).argmax(axis=1), mix, shares)
