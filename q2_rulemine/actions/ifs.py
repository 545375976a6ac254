"""Choosing how many of the top features to keep."""

from typing import Any

import biom
import numpy as np
import pandas as pd
from q2_sample_classifier import ImportanceFormat
from qiime2 import MetadataColumn

from q2_patterns.plugin.examples import example_study, run_example, show_example
from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.stats.resampling import permutation_p
from q2_patterns.study import Study, open_study
from q2_rulemine.actions.mcfs import rank_example
from q2_rulemine.actions.ripper import ripper_facts
from q2_rulemine.actions.rule_inputs import ARGUMENTS, read_importance, top_columns, training_of
from q2_rulemine.algorithms.rule_settings import IFSSettings, RipperSettings
from q2_rulemine.algorithms.training import Training
from q2_rulemine.artifacts.ifs import IFSCurve, SelectionCurve
from q2_rulemine.reports.ifs import ifs_page

CURVE = Argument(
    IFSCurve, "The MCC for each number of top features, with the optimum and the chosen number."
)


@single_blas_thread
def ifs(
    table: biom.Table,
    metadata: MetadataColumn,
    importance: ImportanceFormat,
    subjects: MetadataColumn = None,
    normalization: str = "relative",
    max_features: int = IFSSettings.max_features,
    step: int = IFSSettings.step,
    folds: int = IFSSettings.folds,
    tolerance: float = IFSSettings.tolerance,
    random_subsets: int = IFSSettings.random_subsets,
    prune: bool = RipperSettings.prune,
    prune_folds: int = RipperSettings.prune_folds,
    min_covered: int = RipperSettings.min_covered,
    optimizations: int = RipperSettings.optimizations,
    check_error_rate: bool = RipperSettings.check_error_rate,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> SelectionCurve:
    study = open_study(
        table, metadata, subjects, normalization=normalization, missing_samples=missing_samples
    )
    study.require_folds(folds)
    return trace_curve(
        study,
        training_of(study, normalization),
        top_columns(study, read_importance(importance), max_features),
        IFSSettings(max_features, step, folds, tolerance, random_subsets),
        RipperSettings(prune, prune_folds, min_covered, optimizations, check_error_rate),
        random_state,
        n_jobs,
    )


def trace_curve(
    study: Study,
    training: Training,
    ranked: np.ndarray,
    settings: IFSSettings,
    learning: RipperSettings,
    random_state: int,
    n_jobs: int,
) -> SelectionCurve:
    from q2_rulemine.algorithms.ifs import CrossValidation, sizes_to_try

    validation = CrossValidation(training, settings.folds, learning, random_state)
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
    facts = {
        "normalisation": training.normalizer.name,
        "folds of the curve": describe_folds(study, settings.folds),
        "tolerance in MCC": settings.tolerance,
        **ripper_facts(learning),
        "seed": random_state,
    }
    p_value = float(permutation_p(curve.mcc[points["chosen"]][0], random_mcc))
    features = study.feature_ids[ranked]
    return SelectionCurve(
        pd.DataFrame(points), features, random_mcc, p_value, study.record.noting(facts)
    )


def describe_folds(study: Study, folds: int) -> str:
    return f"{folds} stratified folds" + ("" if study.subjects is None else " of whole subjects")


def plot_ifs(output_dir: str, curve: SelectionCurve, taxonomy: pd.Series = None) -> None:
    write_page(output_dir, "Incremental feature selection", ifs_page(curve, taxonomy))


def _curve_example(use: Any) -> Any:
    study = example_study(use)
    importance, _ = rank_example(use, study)
    (curve,) = run_example(
        use, "rulemine", "ifs", "curve", **study, importance=importance, random_subsets=20
    )
    return curve


def choose_feature_count(use: Any) -> None:
    curve = _curve_example(use)
    curve.assert_output_type("IFSCurve")
    curve.assert_has_line_matching("points.tsv", r"1\t(0\.[89]|1\.0)")


def show_curve(use: Any) -> None:
    page = show_example(use, "rulemine", "plot_ifs", curve=_curve_example(use))
    page.assert_has_line_matching("index.html", ".*optimistic")


def register(registry: Registry) -> None:
    registry.method(
        ifs,
        name="Choose the number of features by incremental selection",
        description=(
            "Cross-validates RIPPER on the top 1, 2, 3, ... features, on the same folds, and "
            "compares the chosen features with random ones. If `importance` came from these "
            "samples, the scores are optimistic: `mine-rules` gives ones to report."
        ),
        arguments=ARGUMENTS,
        outputs={"curve": CURVE},
        citations=["liu1998", "cohen1995"],
        examples=[choose_feature_count],
    )
    registry.visualizer(
        plot_ifs,
        name="Show an incremental selection curve",
        description="The curve, the chosen features, and random subsets of the same size.",
        arguments={"curve": CURVE},
        citations=["liu1998"],
        examples=[show_curve],
    )
