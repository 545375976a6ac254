"""An ordered list of rules, and how it is applied."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from q2_patterns.study.normalization import Matrix


class Condition(NamedTuple):
    feature: int
    operator: str  # "<=" or ">="
    threshold: float


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    label: int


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
    columns = sparse.csc_matrix(values)
    taken = np.full(columns.shape[0], len(rules) - 1)
    for number in reversed(range(len(rules) - 1)):
        met = np.ones(taken.size, dtype=bool)
        for feature, operator, threshold in rules[number]:
            column = columns[:, feature].toarray().ravel()
            met &= column >= threshold if operator == ">=" else column <= threshold
        taken[met] = number
    return taken


def class_shares(labels: Sequence[int] | np.ndarray, mix: np.ndarray) -> np.ndarray:
    """Each rule's class probabilities. One that took no sample is sure of its own class."""
    counts = np.where(mix.any(axis=1, keepdims=True), mix, np.eye(mix.shape[1])[labels])
    return counts / counts.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class FittedRules:
    conditions: list[tuple[Condition, ...]]
    # The training samples of each class (columns) that each rule (rows) took.
    mix: np.ndarray
    shares: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return self.shares.argmax(axis=1)

    @property
    def features(self) -> np.ndarray:
        used = {condition.feature for rule in self.conditions for condition in rule}
        return np.array(sorted(used), dtype=np.int64)


def tidy_rules(rules: Sequence[Rule], values: Matrix, classes: np.ndarray) -> FittedRules:
    """Drops what cannot affect a prediction, and labels each rule by the class that it predicts."""
    reachable = rules[: 1 + [rule.conditions for rule in rules].index(())]
    conditions = [merge_conditions(rule.conditions) for rule in reachable]
    mix = np.zeros((len(reachable), classes.max() + 1), dtype=np.int64)
    np.add.at(mix, (first_match(conditions, values), classes), 1)
    return FittedRules(conditions, mix, class_shares([rule.label for rule in reachable], mix))
