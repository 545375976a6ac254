"""Conditional inference forests: held-out accuracy and permutation importance."""

import biom
import pandas as pd
from q2_sample_classifier import Importance
from q2_types.feature_data import FeatureData
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Bool, Float, Int, Range

from q2_patterns.plugin.parameters import Argument, Column, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_patterns.study.joined import open_joined
from q2_rulemine.actions.arguments import OTHER_TABLE_ARGUMENTS
from q2_rulemine.algorithms.settings import (
    IMPORTANCE_METHODS,
    MARGINAL,
    MIN_BUCKET,
    MIN_SPLIT,
    N_TREES,
    forest_settings,
)
from q2_rulemine.analyses.cforest import (
    IMPORTANCE_COLUMNS,
    ONE_OUT,
    OUT_OF_BAG,
    SUBJECT_OUT,
    ForestScores,
    forest_scores,
)
from q2_rulemine.artifacts.cforest import ConditionalForestScores
from q2_rulemine.examples.unlabelled import predict_a_number, predict_groups, show_forest
from q2_rulemine.reports.cforest import forest_finding

Criterion = Float % Range(0, 1)
ARGUMENTS = OTHER_TABLE_ARGUMENTS | {
    "metadata": Argument(
        Column, "The column of classes or numbers to predict. It may hold other samples too."
    ),
    "n_trees": Argument(Int % Range(10, None), "The number of trees. The paper's is 80."),
    "mtry": Argument(
        Count,
        "The features tried at each split; by default, the root of their number, and at least 5. "
        "The paper's is 900.",
    ),
    "importance_method": Argument(
        one_of(IMPORTANCE_METHODS),
        "'marginal': what is lost when a feature's splits are made random. 'conditional' (as in "
        "R's party) and 'permimp' shuffle it only among samples that are alike in related "
        "features, so they credit what it adds to those.",
    ),
    "threshold": Argument(
        Criterion,
        "A feature counts as related above this 1 - p; by default 0.2 for 'conditional' and 0.95 "
        "for 'permimp'.",
    ),
    "validation": Argument(
        one_of([OUT_OF_BAG, ONE_OUT, SUBJECT_OUT]),
        f"'{OUT_OF_BAG}' predicts a sample by the trees that did not draw it or its subject. The "
        "others also grow a new forest without each sample, as the paper does, or each subject. "
        f"With `subjects`, '{ONE_OUT}' does both and marks the former as optimistic.",
    ),
    "min_split": Argument(
        Int % Range(2, None),
        f"The fewest samples in a node that is split; by default party's {MIN_SPLIT}, or fewer "
        "in a study of under 45 samples.",
    ),
    "min_bucket": Argument(
        Count,
        f"The fewest samples in a leaf; by default party's {MIN_BUCKET}, or fewer in such a study.",
    ),
    "min_criterion": Argument(Criterion, "The 1 - p that a feature must exceed to be split on."),
    "balance_classes": Argument(
        Bool,
        "Each tree draws from every class, or every quartile of a number, and weighs classes and "
        "subjects equally. Otherwise it draws as party does, which favours the larger class and "
        "scores below chance in a small study.",
    ),
}
IMPORTANCE = Argument(
    FeatureData[Importance],
    "Every feature's importance, its standard error over the trees, the share of the trees that "
    "use it, and the share of the samples that hold it.",
)
SCORES = Argument(ConditionalForestScores, "Held-out scores, predictions and the ranked features.")
CITATIONS = ["hothorn2006", "strobl2008", "debeer2020"]


@single_blas_thread
def cforest(
    table: biom.Table,
    metadata: MetadataColumn,
    other_table: biom.Table = None,
    subjects: MetadataColumn = None,
    normalization: str = "relative",
    other_normalization: str = "none",
    n_trees: int = N_TREES,
    mtry: int = None,
    importance_method: str = MARGINAL,
    threshold: float = None,
    validation: str = OUT_OF_BAG,
    min_split: int = None,
    min_bucket: int = None,
    min_criterion: float = 0.0,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    outcome_type: str = "auto",
    balance_classes: bool = True,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> (pd.DataFrame, ForestScores):  # type: ignore[syntax]
    question = Question(
        metadata=metadata,
        outcome_type=outcome_type,
        reference_class=reference_class,
        subjects=subjects,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    require_subject_column(validation, subjects)
    joined = open_joined(
        Dataset.of(table, table_kind), other_table, question, normalization, other_normalization
    )
    settings = forest_settings(
        joined.values.shape, n_trees, mtry, min_split, min_bucket, min_criterion, balance_classes
    )
    scores = forest_scores(
        joined,
        settings,
        importance_method=importance_method,
        threshold=threshold,
        validation=validation,
        seed=random_state,
        n_jobs=n_jobs,
    )
    return scores.features[IMPORTANCE_COLUMNS], scores


def require_subject_column(validation: str, subjects: MetadataColumn | None) -> None:
    if validation == SUBJECT_OUT and subjects is None:
        raise ValueError(f"'{SUBJECT_OUT}' needs `subjects`. Without them, use '{ONE_OUT}'.")


def plot_cforest(output_dir: str, scores: ForestScores, taxonomy: pd.Series = None) -> None:
    finding = forest_finding(scores, taxonomy)
    title = f"Conditional inference forest for {scores.record.column}"
    write_report(output_dir, title, finding, plugin="rulemine", taxonomy=taxonomy)


def register(registry: Registry) -> None:
    registry.method(
        cforest,
        name="Rank features with a conditional inference forest",
        description=(
            "Grows trees that choose each split by a permutation test, which favours no kind of "
            "feature. Says whether they predict a class or a number better than chance, and how "
            "much their error rises when each feature is disturbed."
        ),
        arguments=ARGUMENTS,
        outputs={"importance": IMPORTANCE, "scores": SCORES},
        citations=CITATIONS,
        examples=[predict_groups, predict_a_number],
    )
    registry.visualizer(
        plot_cforest,
        name="Show a conditional inference forest's results",
        description="Whether it beats chance and, if so, the features that it relies on.",
        arguments={"scores": SCORES},
        citations=["hothorn2006"],
        examples=[show_forest],
    )
