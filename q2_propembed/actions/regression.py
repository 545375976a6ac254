"""Fits a model of a number, validates it, shows it and applies it."""

import biom
import pandas as pd
from q2_sample_classifier import RegressorPredictions
from q2_types.sample_data import SampleData
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Visualization

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_propembed.actions.arguments import (
    ARGUMENTS,
    COHORT_ARGUMENTS,
    MATCHES,
    REGRESSION_ARGUMENTS,
    SCORES,
)
from q2_propembed.actions.classifier import CITATIONS
from q2_propembed.actions.steps import covariates_of, fit_and_validate, warn_of
from q2_propembed.analyses import fitting
from q2_propembed.analyses.classifier import Regressor
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.matching import Matches
from q2_propembed.analyses.prediction import predict_numbers
from q2_propembed.analyses.recipes import ModelSettings
from q2_propembed.analyses.scores import Scores
from q2_propembed.analyses.training import prepare_training
from q2_propembed.analyses.validation import require_own_scores
from q2_propembed.artifacts.classifier import PropertyRegressor
from q2_propembed.examples import regression as examples
from q2_propembed.reports.classification import validated_model_finding
from q2_propembed.reports.classifier import model_finding

REGRESSOR = Argument(
    PropertyRegressor, "The model fitted on all samples, for `predict-regression`."
)


def regress_samples(  # type: ignore[no-untyped-def]
    ctx,
    table,
    metadata,
    embedding=None,
    sequences=None,
    taxonomy=None,
    covariates=None,
    subjects=None,
    studies=None,
    representation="auto",
    model="auto",
    n_trees=200,
    max_depth=None,
    penalty=1.0,
    dimensions=100,
    normalization="asinh-relative",
    identity=0.99,
    folds=None,
    missing_samples="error",
    random_state=0,
    n_jobs=1,
    n_shards=1,
    confounders=None,
    confounder_columns=None,
    depth="match",
    independent_samples=False,
    same_feature_ids=False,
    table_kind="auto",
    read_depths=None,
):
    regressor, scores = fit_and_validate(
        ctx,
        "fit_regressor",
        "numeric",
        folds,
        n_shards,
        table=table,
        metadata=metadata,
        embedding=embedding,
        sequences=sequences,
        taxonomy=taxonomy,
        covariates=covariates,
        subjects=subjects,
        studies=studies,
        representation=representation,
        model=model,
        n_trees=n_trees,
        max_depth=max_depth,
        penalty=penalty,
        dimensions=dimensions,
        normalization=normalization,
        identity=identity,
        missing_samples=missing_samples,
        random_state=random_state,
        n_jobs=n_jobs,
        confounders=confounders,
        confounder_columns=confounder_columns,
        depth=depth,
        independent_samples=independent_samples,
        same_feature_ids=same_feature_ids,
        table_kind=table_kind,
        read_depths=read_depths,
    )
    plot = ctx.get_action("propembed", "plot_regression")
    return regressor, scores, *plot(regressor=regressor, scores=scores, taxonomy=taxonomy)


@single_blas_thread
def fit_regressor(
    table: biom.Table,
    metadata: MetadataColumn,
    embedding: Embedding = None,
    sequences: pd.Series = None,
    taxonomy: pd.Series = None,
    covariates: Metadata = None,
    subjects: MetadataColumn = None,
    studies: MetadataColumn = None,
    representation: str = "auto",
    model: str = "auto",
    n_trees: int = 200,
    max_depth: int = None,
    penalty: float = 1.0,
    dimensions: int = 100,
    normalization: str = "asinh-relative",
    identity: float = 0.99,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    same_feature_ids: bool = False,
    table_kind: str = "auto",
    read_depths: MetadataColumn = None,
) -> Regressor:
    question = Question(
        metadata=metadata,
        outcome_type="numeric",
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
        n_jobs=n_jobs,
    )
    settings = ModelSettings(
        representation=representation,
        model=model,
        n_trees=n_trees,
        max_depth=max_depth,
        penalty=penalty,
        dimensions=dimensions,
        random_state=random_state,
    )
    training = prepare_training(given, embedding, normalization, identity)
    regressor = fitting.fit_regressor(training, settings, n_jobs)
    warn_of(training.record)
    return regressor


@single_blas_thread
def predict_regression(
    table: biom.Table,
    regressor: Regressor,
    sequences: pd.Series = None,
    covariates: Metadata = None,
    missing_samples: str = "error",
    n_jobs: int = 1,
    taxonomy: pd.Series = None,
    same_feature_ids: bool = False,
    missing_features: str = "error",
    table_kind: str = "auto",
) -> (pd.Series, Matches):  # type: ignore[syntax]
    given = GivenStudy(
        Dataset.of(table, table_kind),
        Question(missing_samples=missing_samples),
        sequences=sequences,
        taxonomy=taxonomy,
        covariates=covariates,
        covariate_names=covariates_of(regressor, covariates),
        same_feature_ids=same_feature_ids,
        missing_features=missing_features,
        n_jobs=n_jobs,
        training=False,
    )
    predictions, matches = predict_numbers(given, regressor)
    warn_of(matches.record)
    return predictions, matches


def plot_regression(
    output_dir: str, regressor: Regressor, scores: Scores = None, taxonomy: pd.Series = None
) -> None:
    if scores is None:
        finding = model_finding(regressor, taxonomy)
    else:
        require_own_scores(regressor.record, scores.record, "regressor")
        finding = validated_model_finding(regressor, scores, taxonomy)
    write_report(
        output_dir,
        f"Predicting {regressor.record.column}",
        finding,
        plugin="propembed",
        taxonomy=taxonomy,
    )


def register(registry: Registry) -> None:
    registry.pipeline(
        regress_samples,
        name="Predict a number by machine learning, with cross-validation",
        description=(
            "Fits a regression model of a number such as age or pH, and validates it by subject, "
            "or by study if `studies` is given, beside a random forest, richness alone and read "
            "depth alone. An `embedding` or a `representation` adds the paper's comparison. All "
            "that is learned is learned again within each fold."
        ),
        arguments=REGRESSION_ARGUMENTS,
        outputs={
            "regressor": REGRESSOR,
            "scores": SCORES,
            "visualization": Argument(Visualization, "The report."),
        },
        citations=CITATIONS,
        examples=[examples.regress_inflammation],
    )
    registry.method(
        fit_regressor,
        name="Fit a model of a number, without validating it",
        description=(
            "Fits a model that predicts a number, and that holds no sample's values. It says "
            "nothing of accuracy: `regress-samples` fits the same model and validates it."
        ),
        arguments=REGRESSION_ARGUMENTS,
        outputs={"regressor": REGRESSOR},
        citations=CITATIONS,
        examples=[examples.fit_inflammation],
    )
    registry.method(
        predict_regression,
        name="Predict a number for new samples",
        description=(
            "Matches a table's features to the model's, by sequence or by id, and scores each "
            "sample on its own. Predictions stay within the range seen in training."
        ),
        arguments=COHORT_ARGUMENTS,
        outputs={
            "predictions": Argument(
                SampleData[RegressorPredictions],
                "Each sample's number, which `qiime sample-classifier scatterplot` accepts.",
            ),
            "matches": MATCHES,
        },
        citations=["tataru2020", "rognes2016"],
        examples=[examples.predict_inflammation],
    )
    registry.visualizer(
        plot_regression,
        name="Show a model of a number",
        description=(
            "The report of `regress-samples`, from its regressor and its scores. Without scores, "
            "it shows only the features that the model rests on."
        ),
        arguments=ARGUMENTS | {"scores": SCORES},
        citations=["tataru2020"],
        examples=[examples.show_regression],
    )
