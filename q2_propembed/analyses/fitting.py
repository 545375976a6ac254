"""Fits the model that is delivered, on all samples."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.inference.feature_tests import higher_in
from q2_patterns.inference.harness import as_tasks, cross_predict, pooled
from q2_patterns.study import Record
from q2_propembed.algorithms.attribution import attribute
from q2_propembed.algorithms.models import Model
from q2_propembed.algorithms.rank_models import inner_splits
from q2_propembed.algorithms.representations import TAXA, TrainingProfiles
from q2_propembed.analyses.associations import default_scores
from q2_propembed.analyses.calls import HeldOutCalls
from q2_propembed.analyses.classifier import Classifier, Regressor
from q2_propembed.analyses.embedding import Embedding, property_names
from q2_propembed.analyses.feature_matching import FeatureMatching
from q2_propembed.analyses.recipes import ModelSettings, baseline_recipes, choose_recipe, describe
from q2_propembed.analyses.recognition import id_digests
from q2_propembed.analyses.training import TrainingSet


def fit_regressor(
    training: TrainingSet, settings: ModelSettings, n_jobs: int | str = 1
) -> Regressor:
    return Regressor(**_fit(training, settings, n_jobs)[1])


def fit_classifier(
    training: TrainingSet, settings: ModelSettings, n_jobs: int | str = 1
) -> Classifier:
    data, fields = _fit(training, settings, n_jobs)
    design, embedding, columns = training.design, *_embedding(training, data)
    positive_class = design.class_names[training.positive]
    abundances = training.profiles.abundances[:, columns]
    return Classifier(
        **fields,
        classes=design.class_names,
        positive_class=positive_class,
        floors={
            name: recipe.fit(data, design, data.seed)
            for name, recipe in baseline_recipes(training).items()
        },
        embedding=embedding,
        associations=default_scores(abundances, design, embedding, positive_class, n_jobs),
        held_out=_held_out_calls(training, data, fields["model"]),
        id_digests=tuple(sorted(id_digests(training.study.sample_ids))),
    )


def _fit(
    training: TrainingSet, settings: ModelSettings, n_jobs: int | str
) -> tuple[TrainingProfiles, dict[str, Any]]:
    """What the model was fitted on, and the fields of a `FittedModel`."""
    recipe, seed = choose_recipe(training, settings), settings.random_state
    data = TrainingProfiles(training.profiles, training.source(settings.dimensions), seed, n_jobs)
    model = recipe.fit(data, training.design, seed)
    attribution = attribute(model, training.profiles)
    return data, {
        "model": model,
        "intake": _intake(training, model),
        "features": _features(training, training.importance(attribution)),
        "group_importance": dict(zip(recipe.groups, attribution.groups, strict=True)),
        "record": describe(training, recipe, settings).noting(_tuned(model)),
    }


def _embedding(training: TrainingSet, data: TrainingProfiles) -> tuple[Embedding, np.ndarray]:
    """The given or the learned one, and its features' columns among the abundances."""
    if training.embedding is not None:
        return training.embedding, data.group("embedding").columns
    learned, intake = data.learned(), training.intake
    by_id = np.argsort(intake.known.feature_ids[learned.columns])
    columns = learned.columns[by_id]
    known = intake.known.take(columns)
    embedding = Embedding(
        known.feature_ids,
        learned.vectors[by_id],
        property_names(learned.vectors.shape[1]),
        Record(n_samples=training.record.n_samples, n_features=columns.size),
        known.sequences,
        learned.losses,
        training_table=replace(
            intake.training_table,
            feature_ids=known.feature_ids,
            read_shares=intake.read_shares[columns],
        ),
    )
    return embedding, columns


def _intake(training: TrainingSet, model: Model) -> FeatureMatching:
    intake, groups = training.intake, set(model.recipe.groups)
    if TAXA not in groups:
        intake = replace(intake, taxa=None)
    if training.embedding is None or groups & {"counts", "PCA"}:
        return intake
    # Reads that the model would ignore must not count as matched in another cohort.
    read_shares = intake.read_shares[: training.embedding.feature_ids.size]
    return replace(intake, vocabularies=intake.vocabularies[:1], read_shares=read_shares)


def _features(training: TrainingSet, importance: np.ndarray) -> pd.DataFrame:
    study = training.study
    normalized = study.normalized(training.intake.normalization)
    ends = f"low {study.record.column}", f"high {study.record.column}"
    features = {
        "importance": importance,
        "higher_in": higher_in(normalized, study.design, ends),
        "prevalence": study.counts.getnnz(axis=0) / study.sample_ids.size,
    }
    table = pd.DataFrame(features, index=pd.Index(study.feature_ids, name="id"))
    return table.sort_values("importance", ascending=False, kind="stable")


def _held_out_calls(
    training: TrainingSet, data: TrainingProfiles, model: Model
) -> HeldOutCalls | None:
    """With the embedding and the tuning of the whole, which is close enough for a range."""
    tasks, recipe = as_tasks(inner_splits(training.design, data.seed)), model.recipe
    if not tasks:
        return None
    if recipe.learner == "tuned-forest":
        recipe = replace(recipe, learner="forest")
    embedding = data.group("embedding")
    folds, _ = cross_predict(
        {"model": recipe},
        training.profiles,
        training.design,
        tasks,
        data.seed,
        data.n_jobs,
        prepare=lambda profiles, *_: TrainingProfiles(profiles, embedding, data.seed),
    )
    return HeldOutCalls.of(pooled(folds)[0]["model"], training.design.labels)


def _tuned(model: Model) -> dict[str, object]:
    recipe = model.recipe
    if recipe.learner != "tuned-forest":
        return {}
    chosen = f"depth {recipe.max_depth}, {recipe.n_trees} trees, case weight {recipe.case_weight:g}"
    return {"tuning chose": chosen}
