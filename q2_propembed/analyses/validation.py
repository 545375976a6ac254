"""Validates a model beside its rivals, in shards that a cluster can run apart."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_patterns.design.codes import cross_counts
from q2_patterns.design.design import Design
from q2_patterns.inference.harness import (
    Fold,
    Learner,
    Task,
    as_tasks,
    cross_predict,
    later_rounds,
    repeated_folds,
)
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.shards import require_all_shards, tasks_of_shard
from q2_patterns.runtime.stored import stored
from q2_patterns.study import Labels, Record, Study, require_same_study
from q2_propembed.algorithms.attribution import attribute
from q2_propembed.algorithms.models import RANK_LEARNERS, Model
from q2_propembed.algorithms.representations import (
    MAX_LEARNED_FEATURES,
    MAX_RIVAL_FEATURES,
    ColumnGroup,
    TrainingProfiles,
)
from q2_propembed.analyses.recipes import (
    MOST_RIVAL_DRAWN,
    FitNotes,
    ModelSettings,
    choose_recipe,
    describe,
    main_rivals,
    representation_rivals,
)
from q2_propembed.analyses.scores import TOP_FEATURES, Scores, score_models
from q2_propembed.analyses.training import TrainingSet

FOLDS = 5
# Further rounds guard against a lead that is owed to one deal of the folds. With so many subjects
# the deal hardly moves a score, and they would double the wait.
MANY_SUBJECTS = 500


@dataclass(frozen=True)
class RivalNotes:
    most_drawn: int | None = None  # By each tree of the rival forest, if that was not all.


@stored
@dataclass(frozen=True)
class ScoredSplit:
    rows: np.ndarray
    probabilities: np.ndarray  # Models x rows x classes; for a number, models x rows.
    top_features: tuple[str, ...]


@stored
@dataclass(frozen=True)
class ValidationShard:
    shard: int
    n_shards: int
    fingerprint: str
    splits: tuple[ScoredSplit, ...]  # Of the first round of folds.
    models: tuple[str, ...]
    sample_ids: np.ndarray
    labels: dict[str, Labels]
    positive: int
    random_state: int
    record: Record
    design: Design
    repeats: tuple[Fold, ...] = ()  # Of the later rounds.

    def __post_init__(self) -> None:
        by_class = () if self.design.numeric else (len(self.design.class_names),)
        for split in self.splits:
            if split.probabilities.shape != (len(self.models), split.rows.size, *by_class):
                raise ValueError("A split needs a prediction for each model and sample.")


def validate_shard(
    training: TrainingSet,
    settings: ModelSettings,
    folds: int | None = None,
    shard: int = 0,
    n_shards: int = 1,
    n_jobs: int | str = 1,
) -> ValidationShard:
    """Only the main rivals are in the later rounds, which spares learning more embeddings."""
    recipe, study = choose_recipe(training, settings), training.study
    delivered: dict[str, Learner] = {recipe.name: recipe}
    main = delivered | main_rivals(training, recipe)
    everyone = delivered | representation_rivals(training, recipe, settings) | main
    tasks, scheme = outer_tasks(study, folds, settings.random_state)
    first, later = (
        tasks_of_shard([task for task in tasks if bool(task.repeat) == is_later], shard, n_shards)
        for is_later in (False, True)
    )
    source, seed = training.source(settings.dimensions), settings.random_state
    is_lesser_rival = "embedding" not in recipe.groups and study.studies is None
    most = MAX_RIVAL_FEATURES if is_lesser_rival else MAX_LEARNED_FEATURES
    held_out, top_features = hold_out(training, everyone, first, source, seed, n_jobs, True, most)
    record = describe(training, recipe, settings).noting(validation=scheme)
    if recipe.learner in RANK_LEARNERS and study.design.size > MOST_RIVAL_DRAWN:
        record = record.noting(parameters=RivalNotes(MOST_RIVAL_DRAWN))
    return ValidationShard(
        shard=shard,
        n_shards=n_shards,
        fingerprint=fingerprint(record.fingerprint, record.typed(FitNotes), scheme, list(everyone)),
        splits=tuple(
            ScoredSplit(fold.rows, np.stack(list(fold.predictions.values())), top)
            for fold, top in zip(held_out, top_features, strict=True)
        ),
        models=tuple(held_out[0].predictions if held_out else ()),
        sample_ids=study.sample_ids,
        labels=study.labels,
        positive=training.positive,
        random_state=seed,
        record=record,
        design=study.design,
        repeats=tuple(hold_out(training, main, later, source, seed, n_jobs)[0]),
    )


def hold_out(
    training: TrainingSet,
    learners: Mapping[str, Learner],
    tasks: Sequence[Task],
    source: ColumnGroup | int,
    seed: int,
    n_jobs: int | str = 1,
    note_features: bool = False,
    most_features: int = MAX_LEARNED_FEATURES,
) -> tuple[list[Fold], list[tuple[str, ...]]]:
    """The folds and, if asked for, the features that the first learner rests most on in each."""
    study = training.study

    def top_features(model: Model, data: TrainingProfiles, _: Task) -> tuple[str, ...]:
        importance = training.importance(attribute(model, data.profiles))
        top = np.argsort(-importance, kind="stable")[:TOP_FEATURES]
        return tuple(study.feature_ids[top[importance[top] > 0]])

    return cross_predict(
        learners,
        training.profiles,
        study.design,
        tasks,
        seed,
        n_jobs,
        prepare=lambda profiles, own, _: TrainingProfiles(
            profiles, own, source, seed, 1, most_features
        ),
        note=top_features if note_features else None,
    )


def outer_tasks(
    study: Study, folds: int | None, seed: int, usual_folds: int = FOLDS
) -> tuple[list[Task], str]:
    """Every round of splits, and how to describe them."""
    design = study.design
    if design.studies is not None:
        _require_separate_studies(study)
        splits = design.leave_one_study_out()
        return as_tasks(splits), f"leave-one-study-out validation over {len(splits)} studies"
    count = study.fold_count(folds, usual_folds)
    tasks = repeated_folds(design, count, [0], seed)
    if design.n_subjects < MANY_SUBJECTS:
        tasks += later_rounds(design, count, seed)
    needed = 1 if design.numeric else len(design.class_names)
    if any(np.unique(design.labels[task.split.train]).size < needed for task in tasks):
        raise ValueError(
            "One fold holds all the subjects of a class, so no model could learn it. Lower "
            "`folds`, or merge the smallest class with another."
        )
    return tasks, study.describe_folds(count, usual_folds)


def _require_separate_studies(study: Study) -> None:
    assert study.studies is not None
    design, studies = study.design, study.studies
    levels = 0 * studies.codes if design.numeric else design.labels
    is_rare = np.count_nonzero(cross_counts(studies.codes, levels), axis=0) < 2
    if is_rare.any():
        rare = (
            [study.record.column]
            if design.numeric
            else np.array(design.class_names)[is_rare].tolist()
        )
        raise ValueError(
            f"Leaving out a study needs each class in at least two of {studies.column!r}, and "
            f"these are in one: {some_of(rare)}. Remove them, or leave `studies` out."
        )
    is_shared = np.count_nonzero(cross_counts(design.subjects, studies.codes), axis=1) > 1
    if is_shared.any():
        names = np.array(study.labels["subjects"].names, dtype=object)[is_shared]
        raise ValueError(
            "Some subjects, or copies of samples, are in more than one study. If they are "
            "different people, give `subjects` with the study's name in their ids. If not, keep "
            "each in one study, or the model would be tested on people that it has seen. They are "
            f"{some_of(names)}."
        )


def merge_shards(parts: Sequence[ValidationShard]) -> Scores:
    require_all_shards((part.shard, part.n_shards, part.fingerprint) for part in parts)
    first = min(parts, key=lambda part: part.shard)
    splits = [split for part in parts for split in part.splits]
    folds = [
        Fold(0, number, split.rows, dict(zip(first.models, split.probabilities, strict=True)))
        for number, split in enumerate(splits)
    ]
    design = first.design
    if not design.numeric:
        design = replace(design, outcome=design.classes.with_positive(first.positive))
    later = [fold for part in parts for fold in part.repeats]
    scores = score_models(
        folds + later,
        design,
        first.sample_ids,
        first.labels.get("studies"),
        first.record,
        splits="random" if later else "fixed",
        seed=first.random_state,
    )
    times = Counter(feature for split in splits for feature in split.top_features)
    stability = pd.Series(times, dtype=float).sort_index().rename_axis("id") / len(splits)
    return replace(scores, stability=stability.to_frame("stability"))


def record_of_both(fitted: Record, scored: Record) -> Record:
    """The scores' record, which alone names samples, with what only the final fit noted."""
    return scored.noting(fitted.settings)


def require_own_scores(fitted: Record, scored: Record, name: str) -> None:
    """Stops unless the scores come from validating this very model on its own table."""
    require_same_study(**{name: fitted, "scores": scored})
    is_same_fit = fitted.typed(FitNotes).fit == scored.typed(FitNotes).fit
    if not is_same_fit or scored.settings.items() - fitted.settings.items():
        raise ValueError(
            f"The scores are not those of this {name}'s own validation: their settings, embedding, "
            "taxonomy or covariates differ. Show the scores alone, with `plot-scores`."
        )
