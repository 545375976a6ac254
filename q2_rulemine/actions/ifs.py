"""Choosing how many of the top features to keep."""

import biom
import pandas as pd
from q2_sample_classifier import ImportanceFormat
from qiime2 import MetadataColumn

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import open_study
from q2_rulemine.actions.rule_inputs import ARGUMENTS, read_importance
from q2_rulemine.algorithms.rule_settings import IFSSettings, RipperSettings
from q2_rulemine.analyses.ranking import top_columns, training_of
from q2_rulemine.analyses.selection import SelectionCurve, trace_curve
from q2_rulemine.artifacts.ifs import IFSCurve
from q2_rulemine.examples import rules as examples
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


def plot_ifs(output_dir: str, curve: SelectionCurve, taxonomy: pd.Series = None) -> None:
    write_page(output_dir, "Incremental feature selection", ifs_page(curve, taxonomy))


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
        examples=[examples.choose_feature_count],
    )
    registry.visualizer(
        plot_ifs,
        name="Show an incremental selection curve",
        description="The curve, the chosen features, and random subsets of the same size.",
        arguments={"curve": CURVE},
        citations=["liu1998"],
        examples=[examples.show_curve],
    )
