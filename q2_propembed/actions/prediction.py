"""Applies a fitted classifier to another cohort."""

import biom
import pandas as pd
from q2_sample_classifier import ClassifierPredictions, Probabilities
from q2_types.sample_data import SampleData
from qiime2 import Metadata, MetadataColumn

from q2_patterns.data.placeholders import without_placeholders
from q2_patterns.plugin.parameters import Argument, Column, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_propembed.actions.arguments import COHORT_ARGUMENTS, MATCHES, SCORES
from q2_propembed.actions.steps import covariates_of, warn_of
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.matching import Matches
from q2_propembed.analyses.prediction import evaluate, predict_classes
from q2_propembed.analyses.scores import Scores
from q2_propembed.examples import classification as examples


@single_blas_thread
def predict(
    table: biom.Table,
    classifier: Classifier,
    sequences: pd.Series = None,
    covariates: Metadata = None,
    missing_samples: str = "error",
    n_jobs: int = 1,
    taxonomy: pd.Series = None,
    same_feature_ids: bool = False,
    missing_features: str = "error",
    known_controls: MetadataColumn = None,
    shifted_cohort: str = "error",
    table_kind: str = "auto",
) -> (pd.Series, pd.DataFrame, Matches):  # type: ignore[syntax]
    given = GivenStudy(
        Dataset.of(table, table_kind),
        Question(missing_samples=missing_samples),
        sequences=sequences,
        taxonomy=taxonomy,
        covariates=covariates,
        covariate_names=covariates_of(classifier, covariates),
        same_feature_ids=same_feature_ids,
        missing_features=missing_features,
        n_jobs=n_jobs,
        training=False,
    )
    stop = shifted_cohort == "error"
    probabilities, matches = predict_classes(given, classifier, _series(known_controls), stop)
    warn_of(matches.record)
    return probabilities.idxmax(axis="columns").rename("prediction"), probabilities, matches


@single_blas_thread
def evaluate_classifier(
    table: biom.Table,
    classifier: Classifier,
    metadata: MetadataColumn,
    sequences: pd.Series = None,
    covariates: Metadata = None,
    subjects: MetadataColumn = None,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    taxonomy: pd.Series = None,
    same_feature_ids: bool = False,
    missing_features: str = "error",
    known_controls: MetadataColumn = None,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
) -> (Scores, Matches):  # type: ignore[syntax]
    question = Question(
        metadata=metadata,
        reference_class=reference_class,
        subjects=subjects,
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
        covariate_names=covariates_of(classifier, covariates),
        same_feature_ids=same_feature_ids,
        missing_features=missing_features,
        n_jobs=n_jobs,
        training=False,
    )
    scores, matches = evaluate(given, classifier, _series(known_controls), random_state)
    warn_of(scores.record)
    return scores, matches


def _series(column: MetadataColumn | None) -> pd.Series | None:
    return None if column is None else without_placeholders(column.to_series())


def register(registry: Registry) -> None:
    arguments = COHORT_ARGUMENTS | {
        "known_controls": Argument(
            Column,
            "A column that gives the controls' class for some samples of this cohort, about 20, "
            "and is blank for all others. Scores shift between studies, so the cut is then set to "
            "call four in five of this cohort's controls correctly.",
        ),
        "shifted_cohort": Argument(
            one_of(["error", "ignore"]),
            "What to do, without `known_controls`, when nearly all samples are called one class "
            "and score beyond that class's training samples. 'error' stops; 'ignore' gives the "
            "calls as they are.",
        ),
    }
    registry.method(
        predict,
        name="Predict the classes of new samples with a fitted classifier",
        description=(
            "Matches a table's features to the classifier's, by sequence or by id, and scores "
            "each sample on its own. Calls weigh the classes equally."
        ),
        arguments=arguments,
        outputs={
            "predictions": Argument(SampleData[ClassifierPredictions], "The likeliest classes."),
            "probabilities": Argument(
                SampleData[Probabilities], "Each class's probability, were all equally common."
            ),
            "matches": MATCHES,
        },
        citations=["tataru2020", "rognes2016"],
        examples=[examples.predict_new_samples],
    )
    registry.method(
        evaluate_classifier,
        name="Score a classifier on an independent cohort",
        description=(
            "Applies a classifier unchanged to labelled samples that it has not seen, and scores "
            "it beside richness alone and read depth alone. Known controls are not scored. See the "
            "result with `plot-scores`."
        ),
        arguments=arguments,
        outputs={"scores": SCORES, "matches": MATCHES},
        citations=["tataru2020", "rognes2016"],
        examples=[examples.evaluate_on_new_cohort],
    )
