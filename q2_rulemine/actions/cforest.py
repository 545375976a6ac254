"""Conditional inference forests: held-out accuracy and permutation importance."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import biom
import numpy as np
import pandas as pd
from q2_sample_classifier import Importance
from q2_types.feature_data import FeatureData
from qiime2 import MetadataColumn
from qiime2.plugin import Float, Int, Range
from scipy import sparse

from q2_patterns.plugin.parameters import Argument, Count, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import parallel_map, single_blas_thread
from q2_patterns.stats.scoring import validate
from q2_patterns.study import LeftOut, Record
from q2_patterns.study.joined import JoinedTables, open_joined, require_subjects
from q2_rulemine.actions.other_table import OTHER_TABLE_ARGUMENTS
from q2_rulemine.algorithms.feature_values import rounded
from q2_rulemine.algorithms.kruskal import rank_features
from q2_rulemine.analyses.cforest import IMPORTANCE_COLUMNS, ForestScores
from q2_rulemine.analyses.sign_groups import GROUP
from q2_rulemine.artifacts.cforest import ConditionalForestScores
from q2_rulemine.examples.unlabelled import predict_groups, show_forest
from q2_rulemine.reports.cforest import forest_page

if TYPE_CHECKING:
    from q2_rulemine.algorithms.cforest import ForestSettings
    from q2_rulemine.algorithms.ctree_kernel import ForestTable
    from q2_rulemine.algorithms.forest_scores import OutOfBag

N_TREES, MIN_SPLIT, MIN_BUCKET = 500, 20, 7
OUT_OF_BAG, ONE_OUT, SUBJECT_OUT = "out-of-bag", "leave-one-out", "leave-one-subject-out"

Criterion = Float % Range(0, 1)
ARGUMENTS = OTHER_TABLE_ARGUMENTS | {
    "n_trees": Argument(Int % Range(10, None), "The number of trees. The paper's is 80."),
    "mtry": Argument(
        Count,
        "The features tried at each split; by default, the root of their number, and at least 5. "
        "The paper's is 900.",
    ),
    "importance_method": Argument(
        one_of(["marginal", "conditional", "permimp"]),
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
    "min_split": Argument(Int % Range(2, None), "The fewest samples in a node that is split."),
    "min_bucket": Argument(Count, "The fewest samples in a leaf."),
    "min_criterion": Argument(Criterion, "The 1 - p that a feature must exceed to be split on."),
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
    importance_method: str = "marginal",
    threshold: float = None,
    validation: str = OUT_OF_BAG,
    min_split: int = MIN_SPLIT,
    min_bucket: int = MIN_BUCKET,
    min_criterion: float = 0.0,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
) -> (pd.DataFrame, ForestScores):  # type: ignore[syntax]
    from q2_rulemine.algorithms.cforest import ForestSettings, forest_table
    from q2_rulemine.algorithms.forest_scores import out_of_bag

    require_subject_column(validation, subjects)
    normalizations = normalization, other_normalization
    joined = open_joined(
        table, other_table, *normalizations, metadata, subjects, missing_samples=missing_samples
    )
    study, values = joined.study, rounded(joined.values)
    require_subjects(study, 2)
    classes, n_features = study.classes, joined.feature_ids.size
    mtry = min(mtry or max(5, round(math.sqrt(n_features))), n_features)
    settings = ForestSettings(n_trees, mtry, min_split, min_bucket, min_criterion)
    sortings: list[Callable[[], Any]] = [
        lambda: forest_table(values, classes.codes),
        lambda: rank_features(values).highest_class(classes.codes, classes.names),
    ]
    prepared, higher_in = parallel_map(lambda sort: sort(), sortings, n_jobs)
    forest = out_of_bag(
        prepared, study.subjects, settings, importance_method, threshold, random_state, n_jobs
    )
    models = _held_out(joined, prepared, forest, settings, validation, random_state, n_jobs)
    scored = ~np.isnan(forest.probabilities[:, 0])
    models = {name: probabilities[scored] for name, probabilities in models.items()}
    members = None if study.subjects is None else study.subjects[scored]
    predicted = np.array(classes.names, dtype=object)[next(iter(models.values())).argmax(axis=1)]
    method = importance_method + ("" if threshold is None else f", threshold {threshold}")
    unscored = LeftOut("sample", "that every tree drew", tuple(study.sample_ids[~scored]))
    scores = ForestScores(
        validation=validate(
            models,
            classes.codes[scored],
            classes.names,
            members,
            random_state=random_state,
            n_jobs=n_jobs,
        ),
        predictions=pd.DataFrame(
            {"class": classes.values[scored], "predicted": predicted}, study.index[scored]
        ),
        features=_feature_table(joined, values, forest, higher_in),
        importance_method=importance_method,
        descriptive=metadata.name == GROUP,
        record=_record(joined, forest, settings, next(iter(models))).noting(
            {"importance": method, "seed": random_state}, left_out=[unscored]
        ),
    )
    return scores.features[IMPORTANCE_COLUMNS], scores


def require_subject_column(validation: str, subjects: MetadataColumn | None) -> None:
    if validation == SUBJECT_OUT and subjects is None:
        raise ValueError(f"'{SUBJECT_OUT}' needs `subjects`. Without them, use '{ONE_OUT}'.")


def _held_out(
    joined: JoinedTables,
    prepared: "ForestTable",
    forest: "OutOfBag",
    settings: "ForestSettings",
    validation: str,
    random_state: int,
    n_jobs: int,
) -> dict[str, np.ndarray]:
    """Class probabilities by the name of the validation, the one to go by first."""
    from q2_rulemine.algorithms.cforest import forest_table
    from q2_rulemine.algorithms.forest_scores import leave_out

    def table_for(training: np.ndarray) -> "ForestTable":
        if not joined.learns_from_samples:
            return prepared
        return forest_table(rounded(joined.normalized_by(training)), prepared.classes)

    def without_each(subjects: np.ndarray | None) -> np.ndarray:
        units = np.arange(prepared.classes.size) if subjects is None else subjects
        return leave_out(table_for, units, subjects, settings, random_state, n_jobs)

    subjects, models = joined.study.subjects, {OUT_OF_BAG: forest.probabilities}
    if validation != OUT_OF_BAG:
        models = {ONE_OUT if subjects is None else SUBJECT_OUT: without_each(subjects), **models}
    if validation == ONE_OUT and subjects is not None:
        models[f"{ONE_OUT} (optimistic: subjects ignored)"] = without_each(None)
    return models


def _feature_table(
    joined: JoinedTables, values: sparse.csr_matrix, forest: "OutOfBag", higher_in: np.ndarray
) -> pd.DataFrame:
    columns = {
        "importance": forest.importance,
        "standard_error": forest.standard_errors,
        "trees": forest.usage,
        "prevalence": values.getnnz(axis=0) / values.shape[0],
        "higher_in": higher_in,
    }
    table = pd.DataFrame(columns, joined.feature_ids)
    table = table.reindex([*joined.feature_ids, *joined.zero_feature_ids]).rename_axis("id")
    table = table.fillna({"higher_in": ""}).fillna(0)
    return table.sort_values("importance", ascending=False, kind="stable")


def _record(
    joined: JoinedTables, forest: "OutOfBag", settings: "ForestSettings", model: str
) -> Record:
    unit = "sample" if joined.study.subjects is None else "subject"
    how = "the trees that did not draw" if model == OUT_OF_BAG else "a new forest grown without"
    trees = (
        f"{settings.n_trees:,} trees, each on 63.2% of the {unit}s; "
        f"{counted(settings.mtry, 'feature')} tried per split"
    )
    nodes = (
        f"split from {settings.min_split} samples if 1 - p exceeds {settings.min_criterion:g}; "
        f"leaves of at least {settings.min_bucket}"
    )
    stumps = (
        "No tree made a split, so every importance is zero. A tree sees about two thirds of the "
        "samples: for a small study, lower `min_split` and `min_bucket`."
    )
    return joined.record.noting(
        {"forest": trees, "nodes": nodes},
        validation=f"{model.capitalize()}: each {unit} is predicted by {how} it.",
        cautions=[] if forest.usage.any() else [stumps],
    )


def plot_cforest(output_dir: str, scores: ForestScores, taxonomy: pd.Series = None) -> None:
    write_page(output_dir, "Conditional inference forest", forest_page(scores, taxonomy))


def register(registry: Registry) -> None:
    registry.method(
        cforest,
        name="Rank features with a conditional inference forest",
        description=(
            "Grows trees that choose each split by a permutation test, which favours no kind of "
            "feature. Gives their accuracy on held-out samples, and how much the error rises "
            "when each feature is disturbed."
        ),
        arguments=ARGUMENTS,
        outputs={"importance": IMPORTANCE, "scores": SCORES},
        citations=CITATIONS,
        examples=[predict_groups],
    )
    registry.visualizer(
        plot_cforest,
        name="Show a conditional inference forest's results",
        description="Its held-out scores, its confusion matrix and its ranked features.",
        arguments={"scores": SCORES},
        citations=["hothorn2006"],
        examples=[show_forest],
    )
