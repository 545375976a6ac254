"""Learns a rule set that holds all that prediction needs, and no training sample's values."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.data.normalization import NORMALIZATIONS, Normalizer, with_original_name
from q2_patterns.design.codes import crossed, members
from q2_patterns.design.privacy import fewest_described
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.stored import require_columns, require_finite, stored
from q2_patterns.study import Record, Study
from q2_patterns.study.sharing import shareable
from q2_patterns.study.training_table import TrainingTable
from q2_rulemine.algorithms.disclosure import bin_middles, pooled_bins
from q2_rulemine.algorithms.rule_list import Condition, FittedRules, conditions_met, first_match
from q2_rulemine.algorithms.settings import RipperSettings
from q2_rulemine.algorithms.sorted_table import SortedTable, rule_values
from q2_rulemine.analyses.prediction import RuleModel

DRAWN_RULES = 15


@stored
@dataclass(frozen=True)
class RuleSet(RuleModel):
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
    spread: pd.DataFrame  # feature, class, value, samples: a coarse histogram, for the figures
    record: Record
    # Each rule's class probabilities, from its training samples as they were weighed.
    probabilities: np.ndarray
    training_table: TrainingTable
    # What the rules use when confounders are ignored.
    unadjusted_features: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        conditions, n_features = self.conditions, self.feature_ids.size
        require_columns(conditions, "conditions", "number", "feature", "operator", "threshold")
        require_columns(self.spread, "values", "feature", "class", "value", "samples")
        if set(conditions["number"]) != set(range(1, len(self.labels))):
            raise ValueError("Every rule but the last must have a condition.")
        if not set(conditions["operator"]) <= {"<=", ">="}:
            raise ValueError("An operator must be <= or >=.")
        require_finite("rule set", conditions["threshold"].to_numpy(), self.probabilities)
        if not set(conditions["feature"]) <= set(self.feature_ids):
            raise ValueError("A condition names a feature that is not listed.")
        if not set(self.labels) <= set(self.class_names):
            raise ValueError("A rule names a class that is not listed.")
        shape = len(self.labels), len(self.class_names)
        if not self.class_counts.shape == self.probabilities.shape == shape:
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

    def trained_on(self) -> tuple[TrainingTable, str]:
        return self.training_table, self.normalizer.name

    def lacking_in(self, study: Study, taxonomy: pd.Series | None) -> list[str]:
        return study.lacking(self.used_features)

    def classify(self, study: Study, taxonomy: pd.Series | None) -> tuple[np.ndarray, np.ndarray]:
        values = rule_values(self.normalizer, study.counts_of(self.feature_ids), study.totals)
        taken = first_match(self.by_column(), values)
        return np.array(self.label_codes)[taken], self.probabilities[taken]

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
        meaning = with_original_name(self.normalizer.name)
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
    study: Study, training: SortedTable, features: np.ndarray, settings: RipperSettings, seed: int
) -> RuleSet:
    from q2_rulemine.algorithms.ripper import fit_rules

    fitted = fit_rules(training, features, settings, seed)
    ids, names = study.feature_ids, study.classes.names
    conditions = pd.DataFrame(
        [
            (number, ids[feature], operator, threshold)
            for number, rule in enumerate(fitted.conditions, start=1)
            for feature, operator, threshold in rule
        ],
        columns=["number", "feature", "operator", "threshold"],
    )
    unadjusted = study.design.ignoring_confounders(
        lambda plain: tuple(
            ids[fit_rules(training.under(plain), features, settings, seed).features]
        )
    )
    table = TrainingTable.of(study)
    facts = {
        "normalisation": training.normalizer.name,
        "features offered to the rules": features.size,
        **ripper_facts(settings),
        "seed": seed,
    }
    if not settings.prune:
        facts["sharing"] = "Do not share these rules: an unpruned one can describe single people."
    return RuleSet(
        conditions=conditions.astype({"number": int, "threshold": float}),
        labels=tuple(names[label] for label in fitted.labels),
        class_names=names,
        class_counts=fitted.mix,
        normalizer=training.normalizer,
        feature_ids=ids,
        feature_shares=table.read_shares,
        spread=_spread(study, training, fitted),
        record=shareable(study.record.noting(facts), study),
        probabilities=fitted.shares,
        training_table=table,
        unadjusted_features=unadjusted,
    )


def _spread(study: Study, training: SortedTable, fitted: FittedRules) -> pd.DataFrame:
    """Each class's histogram of each feature that a page draws, with five subjects in a bin."""
    drawn = [condition for rule in fitted.conditions[:DRAWN_RULES] for condition in rule]
    design, is_logged, rows = study.design, training.normalizer.name.startswith("log"), []
    for feature in sorted({condition.feature for condition in drawn}):
        bounds = [condition for condition in drawn if condition.feature == feature]
        middles = bin_middles(dense(training.values[:, feature]).ravel(), bounds, is_logged)
        for cell in members(crossed(design.labels, *conditions_met(bounds, training.values))):
            name, own = design.class_names[design.labels[cell[0]]], middles[cell]
            rows += [
                (study.feature_ids[feature], name, np.median(own[pool]), pool.size)
                for pool in pooled_bins(own, design.subjects[cell], fewest_described(design))
            ]
    table = pd.DataFrame(rows, columns=["feature", "class", "value", "samples"])
    return table.astype({"value": float, "samples": int})


def ripper_facts(settings: RipperSettings) -> dict[str, str]:
    pruning = (
        f"on 1 in {settings.prune_folds} samples, {counted(settings.optimizations, 'revision')}"
    )
    errors = "under half wrong" if settings.check_error_rate else "any error rate"
    return {
        "pruning": pruning if settings.prune else "none",
        "each rule": f"at least {counted(settings.min_covered, 'sample')} while grown, {errors}",
        "classes in the rules": "weighed equally"
        if settings.equal_classes
        else "weighed by their sizes",
    }
