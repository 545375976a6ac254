"""Chooses how many of the top features to keep."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.design.design import Design
from q2_patterns.design.significance import permutation_p
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record, Study
from q2_rulemine.algorithms.settings import IFSSettings, RipperSettings, default_folds
from q2_rulemine.algorithms.sorted_table import SortedTable
from q2_rulemine.analyses.rule_sets import ripper_facts


@stored
@dataclass(frozen=True)
class SelectionCurve:
    points: pd.DataFrame  # n_features, mcc, accuracy, mean_rules, optimum, chosen
    # The ids of the features that were tried, best first.
    features: np.ndarray
    # The MCC of random subsets of the chosen size, and the share that reach the chosen one's.
    random_mcc: np.ndarray
    p_value: float
    record: Record
    # The chosen features' MCC when confounders are ignored in fitting and in scoring.
    unadjusted_mcc: float | None = None

    def __post_init__(self) -> None:
        scores, marks = ("n_features", "mcc", "accuracy", "mean_rules"), ("optimum", "chosen")
        require_columns(self.points, "points", *scores, *marks)
        if any(self.points[mark].sum() != 1 for mark in marks):
            raise ValueError("One point must be the optimum, and one the chosen one.")

    @property
    def optimum(self) -> pd.Series:
        return self.points[self.points["optimum"]].iloc[0]

    @property
    def chosen(self) -> pd.Series:
        return self.points[self.points["chosen"]].iloc[0]


@dataclass(frozen=True)
class CurveParameters:
    folds: str  # In words.
    tolerance: float


def trace_curve(
    study: Study,
    training: SortedTable,
    ranked: np.ndarray,
    settings: IFSSettings,
    learning: RipperSettings,
    seed: int,
    n_jobs: int = 1,
) -> SelectionCurve:
    from q2_rulemine.algorithms.ifs import CrossValidation, sizes_to_try

    validation = CrossValidation(training, settings.folds, learning, seed)
    curve = validation.curve(ranked, sizes_to_try(ranked.size, settings), n_jobs)
    chosen = curve.smallest_within(settings.tolerance)
    random_mcc = validation.random_subsets(chosen, settings.random_subsets, n_jobs)
    points = {
        "n_features": curve.sizes,
        "mcc": curve.mcc,
        "accuracy": np.trace(curve.confusion, axis1=1, axis2=2) / training.classes.size,
        "mean_rules": curve.mean_rules,
        "optimum": curve.sizes == curve.smallest_within(0),
        "chosen": curve.sizes == chosen,
    }

    def mcc_of_chosen(design: Design) -> float:
        other = CrossValidation(training.under(design), settings.folds, learning, seed)
        return float(other.curve(ranked, np.array([chosen]), n_jobs).mcc[0])

    unadjusted = study.design.ignoring_confounders(mcc_of_chosen)
    folds = study.describe_folds(settings.folds, default_folds(study.design))
    record = study.record.noting(
        {
            "normalisation": training.normalizer.name,
            "folds of the curve": folds,
            "tolerance in MCC": settings.tolerance,
            **ripper_facts(learning),
            "seed": seed,
        },
        parameters=CurveParameters(folds, settings.tolerance),
    )
    p_value = float(permutation_p(curve.mcc[points["chosen"]][0], random_mcc))
    features = study.feature_ids[ranked]
    return SelectionCurve(pd.DataFrame(points), features, random_mcc, p_value, record, unadjusted)
