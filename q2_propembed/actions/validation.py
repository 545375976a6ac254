"""Validates a model beside its baselines, in shards that a cluster can run apart."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import biom
import numpy as np
import pandas as pd
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import List

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import require_all_shards, require_classes, tasks_of_shard
from q2_patterns.report import write_page
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.stats.scoring import auroc, validate
from q2_patterns.study import Labels, Record
from q2_propembed.actions.arguments import MODEL_ARGUMENTS
from q2_propembed.actions.training import Training, choose_recipe, open_training, recipe_settings
from q2_propembed.algorithms.attribution import passed_to_table
from q2_propembed.algorithms.comparison import HeldOut, beside_baselines, hold_out
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.scores import TOP_FEATURES, ScoredSplit, Scores, ValidationShard
from q2_propembed.artifacts.scores import PropertyClassifierScores, PropertyValidationShard
from q2_propembed.examples import classification as examples
from q2_propembed.reports.scores import scores_sections

SCORES = Argument(PropertyClassifierScores, "Held-out scores of the model and its baselines.")


@single_blas_thread
def validation_shard(
    table: biom.Table,
    embedding: Embedding = None,
    sequences: pd.Series = None,
    metadata: MetadataColumn = None,
    covariates: Metadata = None,
    subjects: MetadataColumn = None,
    studies: MetadataColumn = None,
    representation: str = "auto",
    model: str = "auto",
    positive_class: str = None,
    n_trees: int = 200,
    max_depth: int = None,
    case_weight: float = None,
    penalty: float = 1.0,
    dimensions: int = 100,
    normalization: str = "asinh-relative",
    identity: float = 0.99,
    folds: int = 5,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    shard: int = 0,
    n_shards: int = 1,
) -> ValidationShard:
    require_classes(metadata)
    training = open_training(
        table,
        metadata,
        embedding,
        sequences,
        subjects,
        covariates=covariates,
        studies=studies,
        positive_class=positive_class,
        normalization=normalization,
        identity=identity,
        missing_samples=missing_samples,
        n_jobs=n_jobs,
    )
    recipe = choose_recipe(
        training, representation, model, n_trees, max_depth, case_weight, penalty
    )
    recipes, data, study = beside_baselines(recipe), training.data, training.study
    splits, scheme = training.splits(folds, random_state)
    mine, source = tasks_of_shard(splits, shard, n_shards), training.embedding or dimensions
    held_out = hold_out(data, mine, list(recipes.values()), source, random_state, n_jobs)
    record = training.record.noting(recipe_settings(recipe, random_state), validation=scheme)
    return ValidationShard(
        shard=shard,
        n_shards=n_shards,
        fingerprint=_fingerprint(training, record, dimensions),
        splits=tuple(_scored(training, split) for split in held_out),
        models=tuple(recipes),
        sample_ids=study.sample_ids,
        labels=study.labels,
        positive=data.positive,
        random_state=random_state,
        record=record,
    )


def _fingerprint(training: Training, record: Record, dimensions: int) -> str:
    study, data = training.study, training.data
    codes = (labels.codes for labels in study.labels.values())
    arrays = study.sample_ids, data.profiles.abundances, data.profiles.covariates, *codes
    return fingerprint(*arrays, record.settings, record.validation, data.positive, dimensions)


def _scored(training: Training, split: HeldOut) -> ScoredSplit:
    normalized = training.study.normalized(training.normalization)
    importance = passed_to_table(split.importance, normalized, training.matched.shares)
    top = np.argsort(-importance, kind="stable")[:TOP_FEATURES]
    top_features = tuple(training.study.feature_ids[top[importance[top] > 0]])
    return ScoredSplit(split.rows, split.probabilities, top_features)


@single_blas_thread
def merge_validation(shards: ValidationShard) -> Scores:
    parts: list[ValidationShard] = shards  # type: ignore[assignment]
    require_all_shards((part.shard, part.n_shards, part.fingerprint) for part in parts)
    first, splits = parts[0], [split for part in parts for split in part.splits]
    order = np.argsort(np.concatenate([split.rows for split in splits]))
    joined = np.concatenate([split.probabilities for split in splits], axis=1)[:, order]
    scores = score_models(
        dict(zip(first.models, joined, strict=True)),
        first.sample_ids,
        first.labels,
        first.positive,
        first.record,
        first.random_state,
    )
    times = Counter(feature for split in splits for feature in split.top_features)
    stability = pd.Series(times, dtype=float).sort_index().rename_axis("id") / len(splits)
    return replace(scores, stability=stability.to_frame("stability"))


def score_models(
    probabilities: Mapping[str, np.ndarray],
    sample_ids: np.ndarray,
    labels: Mapping[str, Labels],
    positive: int,
    record: Record,
    random_state: int,
    n_jobs: int = 1,
) -> Scores:
    classes = labels["classes"]
    subjects, studies = (labels[r].codes if r in labels else None for r in ("subjects", "studies"))
    validation = validate(
        probabilities,
        classes.codes,
        classes.names,
        subjects,
        positive=positive,
        studies=studies,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    delivered = next(iter(probabilities.values()))
    predicted = np.array(classes.names, dtype=object)[delivered.argmax(axis=1)]
    columns = {f"probability of {name}": delivered[:, c] for c, name in enumerate(classes.names)}
    samples = pd.DataFrame(
        {"class": classes.values, "predicted": predicted, **columns},
        index=pd.Index(sample_ids, name="id"),
    )
    by_study = None if studies is None else _by_study(probabilities, classes, labels["studies"])
    return Scores(validation, samples, record, by_study)


def _by_study(
    probabilities: Mapping[str, np.ndarray], classes: Labels, studies: Labels
) -> pd.DataFrame:
    table = []
    for code, study in enumerate(studies.names):
        rows = studies.codes == code
        truth = classes.codes[rows]
        for model, predicted in probabilities.items():
            areas = [auroc(truth == c, predicted[rows, c]) for c in np.unique(truth)]
            table.append((study, model, float(np.mean(areas))))
    return pd.DataFrame(table, columns=["study", "model", "auroc"])


def plot_scores(output_dir: str, scores: Scores) -> None:
    write_page(output_dir, "Held-out scores", scores_sections(scores))


def register(registry: Registry) -> None:
    registry.method(
        validation_shard,
        name="Validate a classifier on some folds",
        description=(
            "A step of `classify-samples`: fits the model and its baselines on the training part "
            "of some folds, and predicts the rest."
        ),
        arguments=MODEL_ARGUMENTS,
        outputs={"part": Argument(PropertyValidationShard, "Held-out predictions.")},
        citations=["tataru2020"],
        examples=[examples.validate_every_fold],
    )
    registry.method(
        merge_validation,
        name="Merge the shards of a validation",
        description="A step of `classify-samples`: scores the held-out predictions of all folds.",
        arguments={"shards": Argument(List[PropertyValidationShard], "Every shard of one run.")},
        outputs={"scores": SCORES},
        citations=["tataru2020"],
        examples=[examples.merge_one_shard],
    )
    registry.visualizer(
        plot_scores,
        name="Show a classifier's scores",
        description="Shows held-out scores beside the baselines', with intervals and curves.",
        arguments={"scores": SCORES},
        citations=["tataru2020"],
        examples=[examples.show_scores],
    )
