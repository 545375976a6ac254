"""Fits the model that is delivered, on all samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_patterns.design.privacy import FEWEST_DESCRIBED, widely_held
from q2_patterns.inference.feature_tests import higher_in
from q2_patterns.inference.harness import as_tasks, cross_predict, pooled
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import Record
from q2_patterns.study.sharing import shareable
from q2_propembed.algorithms.attribution import attribute
from q2_propembed.algorithms.models import Model, fewest_in_a_leaf
from q2_propembed.algorithms.profiles import proportions_of
from q2_propembed.algorithms.rank_models import inner_splits
from q2_propembed.algorithms.representations import TAXA, TrainingProfiles
from q2_propembed.analyses.associations import default_scores
from q2_propembed.analyses.calls import HeldOutCalls
from q2_propembed.analyses.classifier import Classifier, Regressor
from q2_propembed.analyses.embedding import Embedding, property_names
from q2_propembed.analyses.feature_matching import FeatureMatching
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.prior import Prior, is_reversed
from q2_propembed.analyses.recipes import ModelSettings, baseline_recipes, choose_recipe, describe
from q2_propembed.analyses.recognition import id_digests, training_samples
from q2_propembed.analyses.training import TrainingSet

SMALL_LEAVES = (
    f"Do not share this forest: with so few subjects, its leaves hold under {FEWEST_DESCRIBED}."
)


def with_prior(training: TrainingSet, earlier: Classifier | None, given: GivenStudy) -> TrainingSet:
    """Adds what a classifier of earlier studies says of each sample, if there is one."""
    if earlier is None:
        return training
    if earlier.prior is not None or earlier.intake.covariates:
        raise ValueError(
            "The `prior` was itself fitted with a prior or with covariates. Fit it on the earlier "
            "studies' table alone, with `studies`."
        )
    study, n_samples = training.study, earlier.record.n_samples or 0
    is_turned = is_reversed(earlier.classes, study.design)
    seen = study.sample_ids[training_samples(earlier, earlier.intake.match(study, given))]
    if seen.size:
        raise ValueError(
            f"The `prior` was fitted on {counted(seen.size, 'sample')} of this table, so scores "
            "would flatter. Fit it on other studies only, or rename samples that merely share an "
            f"id with its own. They are {some_of(seen)}."
        )
    prior = Prior(earlier.model, earlier.intake, is_turned, n_samples, earlier.id_digests)
    about = f"{earlier.model.recipe.name}, fitted on {counted(n_samples, 'other sample')}"
    return replace(
        training,
        profiles=replace(training.profiles, prior=prior.scores(study, given)),
        record=training.record.noting({"prior": about}),
        prior=prior,
    )


def fit_regressor(
    training: TrainingSet, settings: ModelSettings, n_jobs: int | str = 1
) -> Regressor:
    model, _ = _fit(training, settings, n_jobs)
    features, group_importance = _importance(training, model)
    return Regressor(
        model=model,
        intake=_intake(training, model),
        features=features,
        group_importance=group_importance,
        record=_record(training, settings, model),
    )


def fit_classifier(
    training: TrainingSet, settings: ModelSettings, n_jobs: int | str = 1
) -> Classifier:
    model, data = _fit(training, settings, n_jobs)
    features, group_importance = _importance(training, model)
    design = training.design
    positive_class = design.class_names[design.classes.positive]
    embedding, associations = None, {}
    if training.embedding is not None or "embedding" in model.recipe.groups:
        embedding, columns = embedding_of(training, data)
        abundances = training.profiles.abundances[:, columns]
        associations = default_scores(abundances, design, embedding, positive_class, n_jobs)
    return Classifier(
        model=model,
        intake=_intake(training, model),
        features=features,
        group_importance=group_importance,
        record=_record(training, settings, model),
        classes=design.class_names,
        positive_class=positive_class,
        floors={
            name: recipe.fit(data, design, data.seed)
            for name, recipe in baseline_recipes(training).items()
        },
        embedding=embedding,
        associations=associations,
        held_out=_held_out_calls(training, data, model),
        id_digests=tuple(sorted(id_digests(training.study.sample_ids))),
        prior=training.prior,
    )


def _fit(
    training: TrainingSet, settings: ModelSettings, n_jobs: int | str
) -> tuple[Model, TrainingProfiles]:
    source, seed = training.source(settings.dimensions), settings.random_state
    data = TrainingProfiles(training.profiles, training.design, source, seed, n_jobs)
    return choose_recipe(training, settings).fit(data, training.design, seed), data


def _record(training: TrainingSet, settings: ModelSettings, model: Model) -> Record:
    record, recipe = describe(training, choose_recipe(training, settings), settings), model.recipe
    if recipe.learner == "tuned-forest":
        trees = f"depth {recipe.max_depth}, {recipe.n_trees} trees"
        record = record.noting({"tuning chose": f"{trees}, case weight {recipe.case_weight:g}"})
    if model.forest is not None and fewest_in_a_leaf(training.design) < FEWEST_DESCRIBED:
        record = record.noting({"sharing": SMALL_LEAVES})
    return shareable(record, training.study)


def embedding_of(training: TrainingSet, data: TrainingProfiles) -> tuple[Embedding, np.ndarray]:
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


def _importance(training: TrainingSet, model: Model) -> tuple[pd.DataFrame, dict[str, float]]:
    """Of the features that a model may describe, the most important first, and of each group."""
    study, attribution = training.study, attribute(model, training.profiles)
    held = widely_held(study.counts, study.design)
    normalized = study.normalized(training.intake.normalization)[:, held]
    ends = f"low {study.record.column}", f"high {study.record.column}"
    features = {
        "importance": training.importance(attribution)[held],
        "higher_in": higher_in(normalized, study.design, ends),
        "prevalence": study.counts.getnnz(axis=0)[held] / study.sample_ids.size,
    }
    if study.value_kind.are_abundances:
        features["mean_abundance"] = proportions_of(study.counts).mean(axis=0).A1[held]
    table = pd.DataFrame(features, index=pd.Index(study.feature_ids[held], name="id"))
    table = table.sort_values("importance", ascending=False, kind="stable")
    return table, dict(zip(model.recipe.groups, attribution.groups, strict=True))


def _held_out_calls(
    training: TrainingSet, data: TrainingProfiles, model: Model
) -> HeldOutCalls | None:
    """With the embedding and the tuning of the whole, which is close enough for a range."""
    tasks, recipe = as_tasks(inner_splits(training.design, data.seed)), model.recipe
    if not tasks:
        return None
    if recipe.learner == "tuned-forest":
        recipe = replace(recipe, learner="forest")
    source = data.group("embedding") if "embedding" in recipe.groups else data.source
    folds, _ = cross_predict(
        {"model": recipe},
        training.profiles,
        training.design,
        tasks,
        data.seed,
        data.n_jobs,
        prepare=lambda profiles, own, _: TrainingProfiles(profiles, own, source, data.seed),
    )
    return HeldOutCalls.of(pooled(folds)[0]["model"], training.design.labels)
