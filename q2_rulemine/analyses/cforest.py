"""How well a conditional inference forest predicts, and which features it needs."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.design.design import Design
from q2_patterns.inference.feature_tests import higher_in
from q2_patterns.inference.harness import UNADJUSTED, as_tasks, cross_predict, one_fold, pooled
from q2_patterns.inference.scoring import Validation, score
from q2_patterns.results.held_out import HeldOutScores, prediction_table
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import LeftOut, Record
from q2_patterns.study.joined import JoinedTables, require_subjects
from q2_rulemine.algorithms.feature_values import rounded
from q2_rulemine.algorithms.settings import ForestSettings

if TYPE_CHECKING:
    from q2_rulemine.algorithms.cforest import GrownTree
    from q2_rulemine.algorithms.out_of_bag import OutOfBag

IMPORTANCE_COLUMNS = ["importance", "standard_error", "trees", "prevalence"]
OUT_OF_BAG, ONE_OUT, SUBJECT_OUT = "out-of-bag", "leave-one-out", "leave-one-subject-out"


@stored
@dataclass(frozen=True)
class ForestScores(HeldOutScores):
    """A number, observed or predicted, is what the confounders leave of it, about the mean."""

    features: pd.DataFrame  # By id, best first: IMPORTANCE_COLUMNS and higher_in.
    importance_method: str
    # Whether the classes were made from the same data.
    descriptive: bool

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(self.features, "features", *IMPORTANCE_COLUMNS, "higher_in")

    @property
    def settings(self) -> ForestSettings:
        return self.record.typed(ForestSettings)

    @property
    def relied_on(self) -> pd.DataFrame:
        """The features that have some importance; none, if the forest has learned only noise."""
        learned = self.beats_chance or self.descriptive
        return self.features[(self.features["importance"] > 0) & learned]


def forest_scores(
    joined: JoinedTables,
    settings: ForestSettings,
    *,
    importance_method: str,
    threshold: float | None,
    validation: str,
    seed: int,
    n_jobs: int | str,
) -> ForestScores:
    from q2_rulemine.algorithms.cforest import forest_table, target_of
    from q2_rulemine.algorithms.out_of_bag import out_of_bag

    study, design, values = joined.study, joined.study.design, rounded(joined.values)
    require_subjects(study, 2)
    table = forest_table(values)
    forest = out_of_bag(table, design, settings, seed, n_jobs, importance_method, threshold)
    if validation == OUT_OF_BAG:
        models = {OUT_OF_BAG: forest.predictions}
        if ignoring := design.ignoring_confounders(
            lambda plain: out_of_bag(table, plain, settings, seed, n_jobs)
        ):
            models[UNADJUSTED] = ignoring.predictions
    else:
        refitted = _left_out(_Refitting(joined, values, settings), validation, seed, n_jobs)
        first, *others = refitted.items()
        models = dict([first, (OUT_OF_BAG, forest.predictions), *others])

    scored = ~np.isnan(np.hstack(list(models.values()))).any(axis=1)
    # Trees without a split all predict the same but for rounding, which must not rank the samples.
    models = {
        name: found[scored, 0] if design.numeric else found[scored].round(12)
        for name, found in models.items()
    }
    delivered = next(iter(models))
    learned = design.relabelled(target_of(design)).take(np.flatnonzero(scored))
    method = importance_method + ("" if threshold is None else f", threshold {threshold}")
    unscored = LeftOut("sample", "that every tree drew", tuple(study.sample_ids[~scored]))
    return ForestScores(
        validation=_scored(models, design.take(np.flatnonzero(scored)), seed, n_jobs),
        predictions=prediction_table(learned, models[delivered], study.sample_ids[scored]),
        features=_feature_table(joined, values, forest),
        importance_method=importance_method,
        descriptive=joined.record.descriptive,
        record=_record(joined, forest, settings, delivered).noting(
            {"importance": method, "seed": seed}, left_out=[unscored]
        ),
    )


@dataclass(frozen=True)
class _Fitted:
    trees: list["GrownTree"]
    values: sparse.csr_matrix

    def predict(self, rows: np.ndarray) -> np.ndarray:
        from q2_rulemine.algorithms.cforest import predict

        return predict(self.trees, self.values[rows])


@dataclass(frozen=True)
class _Refitting:
    """The learner whose data are rows of the study."""

    joined: JoinedTables
    values: sparse.csr_matrix
    settings: ForestSettings

    def fit(self, rows: np.ndarray, design: Design, seed: int) -> _Fitted:
        from q2_rulemine.algorithms.cforest import grow_forest

        learns = self.joined.learns_from_samples
        values = rounded(self.joined.normalized_by(rows)) if learns else self.values
        return _Fitted(grow_forest(values[rows], design, self.settings, seed), values)


def _left_out(
    learner: _Refitting, validation: str, seed: int, n_jobs: int | str
) -> dict[str, np.ndarray]:
    """Predictions by a new forest for each subject; the ones to go by come first."""

    def without_each(name: str, design: Design) -> dict[str, np.ndarray]:
        tasks, rows = as_tasks(design.leave_one_subject_out()), np.arange(design.size)
        return pooled(cross_predict({name: learner}, rows, design, tasks, seed, n_jobs)[0])[0]

    design = learner.joined.study.design
    if learner.joined.record.n_subjects is None:
        return without_each(ONE_OUT, design)
    models = without_each(SUBJECT_OUT, design)
    if validation == ONE_OUT:
        name = f"{ONE_OUT} (optimistic: subjects ignored)"
        models[name] = without_each(name, replace(design, subjects=np.arange(design.size)))[name]
    return models


def _scored(
    models: dict[str, np.ndarray], design: Design, seed: int, n_jobs: int | str
) -> Validation:
    found = score(one_fold(models), design, splits="fixed", seed=seed, n_jobs=n_jobs)
    assert found.verdict is not None
    # These are ways to score one forest, and no rivals.
    verdict = replace(found.verdict, better_than=(), worse_than=())
    return replace(found, verdict=verdict, differences=found.differences.head(0))


def _feature_table(
    joined: JoinedTables, values: sparse.csr_matrix, forest: "OutOfBag"
) -> pd.DataFrame:
    columns = {
        "importance": forest.importance,
        "standard_error": forest.standard_errors,
        "trees": forest.usage,
        "prevalence": values.getnnz(axis=0) / values.shape[0],
        "higher_in": higher_in(values, joined.study.design),
        "mean_abundance": values.mean(axis=0).A1,
    }
    table = pd.DataFrame(columns, joined.feature_ids)
    table = table.reindex([*joined.feature_ids, *joined.zero_feature_ids]).rename_axis("id")
    table = table.fillna({"higher_in": ""}).fillna(0)
    return table.sort_values("importance", ascending=False, kind="stable")


def _record(
    joined: JoinedTables, forest: "OutOfBag", settings: ForestSettings, model: str
) -> Record:
    unit = "sample" if joined.record.n_subjects is None else "subject"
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
        "samples: lower `min_split`, `min_bucket` or `min_criterion`."
    )
    noted = {"forest": trees, "nodes": nodes}
    if joined.record.class_sizes:
        noted["classes balanced"] = "yes" if settings.balanced else "no"
    return joined.record.noting(
        noted,
        parameters=settings,
        validation=f"{model.capitalize()}: each {unit} is predicted by {how} it.",
        cautions=[] if forest.usage.any() else [stumps],
    )
