"""Learns a rule set that holds all that prediction needs."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.runtime.messages import counted
from q2_patterns.study import Record, Study
from q2_patterns.study.normalization import NORMALIZATIONS, Normalizer, normalize
from q2_rulemine.algorithms.class_profiles import spread
from q2_rulemine.algorithms.rule_list import Condition, class_shares
from q2_rulemine.algorithms.rule_settings import RipperSettings
from q2_rulemine.algorithms.training import Training

DRAWN_RULES = 15


@stored
@dataclass(frozen=True)
class RuleSet:
    """Rules count from 1. The first that a sample meets decides; the last has no condition."""

    conditions: pd.DataFrame  # number, feature, operator, threshold
    labels: tuple[str, ...]
    class_names: tuple[str, ...]
    # The training samples of each class (columns) that each rule (rows) took.
    class_counts: np.ndarray
    normalizer: Normalizer
    # The features that `normalizer` was fitted on, and each one's mean share of a sample.
    feature_ids: np.ndarray
    feature_shares: np.ndarray
    spread: pd.DataFrame  # feature, class, value: sorted training values, for the figures
    record: Record

    def __post_init__(self) -> None:
        conditions, n_features = self.conditions, self.feature_ids.size
        require_columns(conditions, "conditions", "number", "feature", "operator", "threshold")
        require_columns(self.spread, "values", "feature", "class", "value")
        if set(conditions["number"]) != set(range(1, len(self.labels))):
            raise ValueError("Every rule but the last must have a condition.")
        if not set(conditions["operator"]) <= {"<=", ">="}:
            raise ValueError("An operator must be <= or >=.")
        if not np.isfinite(conditions["threshold"]).all():
            raise ValueError("A threshold must be a finite number.")
        if not set(conditions["feature"]) <= set(self.feature_ids):
            raise ValueError("A condition names a feature that is not listed.")
        if not set(self.labels) <= set(self.class_names):
            raise ValueError("A rule names a class that is not listed.")
        if self.class_counts.shape != (len(self.labels), len(self.class_names)):
            raise ValueError("The class counts do not fit the rules and the classes.")
        if self.normalizer.name not in NORMALIZATIONS:
            raise ValueError(f"There is no normalisation {self.normalizer.name!r}.")
        if not self.normalizer.statistics.shape[-1] == self.feature_shares.size == n_features:
            raise ValueError("The normalisation does not fit the features.")

    @property
    def used_features(self) -> list[str]:
        return list(self.conditions["feature"].unique())

    @property
    def label_codes(self) -> list[int]:
        return [self.class_names.index(label) for label in self.labels]

    @property
    def probabilities(self) -> np.ndarray:
        return class_shares(self.label_codes, self.class_counts)

    def clauses(self) -> list[list[tuple[str, str, float]]]:
        """Each rule's conditions, as (feature id, operator, threshold)."""
        rules: list[list[tuple[str, str, float]]] = [[] for _ in self.labels]
        for row in self.conditions.itertuples():
            rules[row.number - 1].append((row.feature, row.operator, float(row.threshold)))
        return rules

    def by_column(self) -> list[list[Condition]]:
        """Each rule's conditions, on the columns of `feature_ids`."""
        columns = pd.Index(self.feature_ids)
        return [
            [Condition(columns.get_loc(feature), operator, at) for feature, operator, at in rule]
            for rule in self.clauses()
        ]

    def table(self) -> pd.DataFrame:
        texts = [
            " and ".join(f"{feature} {operator} {at!r}" for feature, operator, at in rule)
            for rule in self.clauses()
        ]
        covered = self.class_counts.sum(axis=1)
        right = self.class_counts[np.arange(covered.size), self.label_codes]
        columns = {"rule": [*texts[:-1], "otherwise"], "label": list(self.labels)}
        return pd.DataFrame(columns | {"covered": covered, "wrong": covered - right})

    def as_text(self) -> str:
        meaning = NORMALIZATIONS[self.normalizer.name].description
        lines = [
            f"{number}. {row.rule} => {row.label} ({row.covered} covered, {row.wrong} wrong)\n"
            for number, row in enumerate(self.table().itertuples(), start=1)
        ]
        return f"# The first rule that matches decides. Values: {meaning}.\n" + "".join(lines)

    def as_json(self) -> str:
        keys = ("feature", "operator", "threshold")
        rules = [
            {
                "conditions": [dict(zip(keys, condition, strict=True)) for condition in rule],
                "label": label,
                "class_counts": dict(zip(self.class_names, counts.tolist(), strict=True)),
            }
            for rule, label, counts in zip(
                self.clauses(), self.labels, self.class_counts, strict=True
            )
        ]
        content = {"normalization": self.normalizer.name, "rules": rules}
        return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def learn_rules(
    study: Study,
    training: Training,
    features: np.ndarray,
    settings: RipperSettings,
    random_state: int,
) -> RuleSet:
    from q2_rulemine.algorithms.ripper import fit_rules

    fitted = fit_rules(training, features, settings, random_state)
    ids, names = study.feature_ids, study.classes.names
    conditions = pd.DataFrame(
        [
            (number, ids[feature], operator, threshold)
            for number, rule in enumerate(fitted.conditions, start=1)
            for feature, operator, threshold in rule
        ],
        columns=["number", "feature", "operator", "threshold"],
    )
    drawn = sorted({c.feature for rule in fitted.conditions[:DRAWN_RULES] for c in rule})
    values = [
        (ids[feature], name, value)
        for feature in drawn
        for label, name in enumerate(names)
        for value in spread(training, feature, label)
    ]
    proportions = normalize("relative", abs(study.counts))
    facts = {
        "normalisation": training.normalizer.name,
        "features offered to the rules": features.size,
        **ripper_facts(settings),
        "seed": random_state,
    }
    return RuleSet(
        conditions=conditions.astype({"number": int, "threshold": float}),
        labels=tuple(names[label] for label in fitted.labels),
        class_names=names,
        class_counts=fitted.mix,
        normalizer=training.normalizer,
        feature_ids=ids,
        feature_shares=np.asarray(proportions.mean(axis=0)).ravel(),
        spread=pd.DataFrame(values, columns=["feature", "class", "value"]).astype({"value": float}),
        record=study.record.noting(facts),
    )


def ripper_facts(settings: RipperSettings) -> dict[str, str]:
    pruning = (
        f"on 1 in {settings.prune_folds} samples, {counted(settings.optimizations, 'revision')}"
    )
    errors = "under half wrong" if settings.check_error_rate else "any error rate"
    return {
        "pruning": pruning if settings.prune else "none",
        "each rule": f"at least {counted(settings.min_covered, 'sample')} while grown, {errors}",
    }
