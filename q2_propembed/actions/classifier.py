"""Fits a classifier, and shows it."""

import biom
import pandas as pd
from qiime2 import Metadata, MetadataColumn

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_propembed.actions.arguments import ARGUMENTS, MODEL_ARGUMENTS
from q2_propembed.actions.steps import warn_of
from q2_propembed.analyses import fitting
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.recipes import ModelSettings
from q2_propembed.analyses.training import prepare_training
from q2_propembed.artifacts.classifier import PropertyClassifier
from q2_propembed.examples import classification as examples
from q2_propembed.reports.classifier import model_finding

CITATIONS = ["tataru2020", "pennington2014", "breiman2001", "rognes2016"]
CLASSIFIER = Argument(PropertyClassifier, "The model fitted on all samples, for `predict`.")


@single_blas_thread
def fit_classifier(
    table: biom.Table,
    metadata: MetadataColumn,
    embedding: Embedding = None,
    sequences: pd.Series = None,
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
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    taxonomy: pd.Series = None,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    same_feature_ids: bool = False,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
    prior: Classifier = None,
    missing_features: str = "error",
) -> Classifier:
    question = Question(
        metadata=metadata,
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
    training = fitting.with_prior(training, prior, given)
    classifier = fitting.fit_classifier(training, settings, n_jobs)
    warn_of(training.record)
    return classifier


def plot_classifier(output_dir: str, classifier: Classifier, taxonomy: pd.Series = None) -> None:
    write_report(
        output_dir,
        "Classifier",
        model_finding(classifier, taxonomy),
        plugin="propembed",
        taxonomy=taxonomy,
    )


def register(registry: Registry) -> None:
    registry.method(
        fit_classifier,
        name="Fit a classifier, without validating it",
        description=(
            "Fits a model that calls each sample's class, and that holds no sample's values. It "
            "says nothing of accuracy: `classify-samples` fits the same model and validates it."
        ),
        arguments=MODEL_ARGUMENTS,
        outputs={"classifier": CLASSIFIER},
        citations=CITATIONS,
        examples=[examples.fit_by_group],
    )
    registry.visualizer(
        plot_classifier,
        name="Show a classifier",
        description="Shows how a classifier was fitted and the features that it rests on.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.show_classifier],
    )
