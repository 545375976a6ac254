"""Choosing how many of the top features to keep."""

import biom
import pandas as pd
from q2_sample_classifier import ImportanceFormat
from qiime2 import Metadata, MetadataColumn

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study
from q2_rulemine.actions.arguments import RULE_ARGUMENTS, read_importance
from q2_rulemine.algorithms.settings import (
    IFSSettings,
    RipperSettings,
    default_folds,
)
from q2_rulemine.analyses.ranking import top_columns, training_of
from q2_rulemine.analyses.selection import SelectionCurve, trace_curve
from q2_rulemine.artifacts.ifs import IFSCurve
from q2_rulemine.examples import rules as examples
from q2_rulemine.reports.ifs import curve_finding
from q2_rulemine.reports.wording import gap_finding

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
    step: int = 1,
    folds: int = None,
    tolerance: float = IFSSettings.tolerance,
    random_subsets: int = 100,
    prune: bool = RipperSettings.prune,
    prune_folds: int = RipperSettings.prune_folds,
    min_covered: int = RipperSettings.min_covered,
    optimizations: int = RipperSettings.optimizations,
    check_error_rate: bool = RipperSettings.check_error_rate,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    equal_classes: bool = RipperSettings.equal_classes,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> SelectionCurve:
    question = Question(
        metadata=metadata,
        reference_class=reference_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    study = open_study(Dataset.of(table, table_kind), question, normalization)
    n_folds = study.fold_count(folds, default_folds(study.design))
    return trace_curve(
        study,
        training_of(study, normalization),
        top_columns(study, read_importance(importance), max_features),
        IFSSettings(max_features, step, n_folds, tolerance, random_subsets),
        RipperSettings(
            prune, prune_folds, min_covered, optimizations, check_error_rate, equal_classes
        ),
        random_state,
        n_jobs,
    )


def plot_ifs(output_dir: str, curve: SelectionCurve, taxonomy: pd.Series = None) -> None:
    findings = curve_finding(curve, taxonomy), gap_finding(curve.features, taxonomy)
    write_report(
        output_dir,
        f"Features needed for {curve.record.column}",
        *findings,
        plugin="rulemine",
        taxonomy=taxonomy,
    )


def register(registry: Registry) -> None:
    registry.method(
        ifs,
        name="Choose the number of features by incremental selection",
        description=(
            "Cross-validates RIPPER on the top 1, 2, 3, ... features, on the same folds, and "
            "compares the chosen features with random ones. If `importance` came from these "
            "samples, the scores are optimistic: `mine-rules` gives ones to report."
        ),
        arguments=RULE_ARGUMENTS,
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
