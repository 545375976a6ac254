"""The steps that validate a model beside its rivals, and the page of any held-out scores."""

import biom
import pandas as pd
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import List

from q2_patterns.plugin.parameters import Argument, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.plugin.sharding import require_classes
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_propembed.actions.arguments import MODEL_ARGUMENTS, SCORES
from q2_propembed.algorithms.models import CLASS_LEARNERS, NUMBER_LEARNERS
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.fitting import with_prior
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.recipes import ModelSettings
from q2_propembed.analyses.scores import Scores
from q2_propembed.analyses.training import prepare_training
from q2_propembed.analyses.validation import (
    ValidationShard,
    merge_shards,
    validate_shard,
)
from q2_propembed.artifacts.scores import PropertyValidationShard
from q2_propembed.examples import classification as examples
from q2_propembed.reports.scores import held_out_finding


@single_blas_thread
def _validation_shard(
    table: biom.Table,
    embedding: Embedding = None,
    sequences: pd.Series = None,
    taxonomy: pd.Series = None,
    prior: Classifier = None,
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
    folds: int = None,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    shard: int = 0,
    n_shards: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    same_feature_ids: bool = False,
    outcome_type: str = "classes",
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
    missing_features: str = "error",
) -> ValidationShard:
    require_classes(metadata)
    question = Question(
        metadata=metadata,
        outcome_type=outcome_type,
        reference_class=reference_class,
        positive_class=positive_class,
        subjects=subjects,
        studies=studies,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        read_depths=read_depths,
        independent_samples=independent_samples,
        missing_samples=missing_samples,
    )
    given = GivenStudy(
        Dataset.of(table, table_kind),
        question,
        sequences=sequences,
        taxonomy=taxonomy,
        covariates=covariates,
        same_feature_ids=same_feature_ids,
        missing_features=missing_features,
        n_jobs=n_jobs,
    )
    settings = ModelSettings(
        representation=representation,
        model=model,
        n_trees=n_trees,
        max_depth=max_depth,
        case_weight=case_weight,
        penalty=penalty,
        dimensions=dimensions,
        random_state=random_state,
    )
    training = prepare_training(given, embedding, normalization, identity)
    training = with_prior(training, prior, given)
    return validate_shard(training, settings, folds, shard, n_shards, n_jobs)


@single_blas_thread
def _merge_validation(shards: ValidationShard) -> Scores:
    return merge_shards(shards)  # type: ignore[arg-type]


def plot_scores(output_dir: str, scores: Scores) -> None:
    title = f"Held-out scores for {scores.record.column}"
    write_report(output_dir, title, held_out_finding(scores), plugin="propembed")


def register(registry: Registry) -> None:
    internal = "`classify-samples` and `regress-samples` run this for you."
    model = Argument(
        one_of(dict.fromkeys(["auto", *CLASS_LEARNERS, *NUMBER_LEARNERS])),
        "As in the pipeline that runs this step.",
    )
    registry.method(
        _validation_shard,
        name="Validate a model on some folds",
        description=(
            f"{internal} It fits the model and its rivals on the training part of some folds, and "
            "predicts the rest."
        ),
        arguments=MODEL_ARGUMENTS | {"model": model},
        outputs={"part": Argument(PropertyValidationShard, "Held-out predictions.")},
        citations=["tataru2020"],
        examples=[examples.validate_every_fold],
    )
    registry.method(
        _merge_validation,
        name="Join the parts of a validation",
        description=f"{internal} It scores the held-out predictions of all folds.",
        arguments={"shards": Argument(List[PropertyValidationShard], "Every shard of one run.")},
        outputs={"scores": SCORES},
        citations=["tataru2020"],
        examples=[examples.merge_one_shard],
    )
    registry.visualizer(
        plot_scores,
        name="Show a model's held-out scores",
        description="Shows held-out scores beside the rivals', with intervals and curves.",
        arguments={"scores": SCORES},
        citations=["tataru2020"],
        examples=[examples.show_scores],
    )
