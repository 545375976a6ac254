"""Applies a fitted classifier to another cohort."""

import functools
from collections.abc import Callable
from dataclasses import replace

import biom
import numpy as np
import pandas as pd
from q2_sample_classifier import ClassifierPredictions, Probabilities
from q2_types.sample_data import SampleData
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Metadata as MetadataType

from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report.text import percent
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.work import blocks, parallel_map, single_blas_thread
from q2_patterns.study import Labels, Study, open_study
from q2_propembed.actions.arguments import ARGUMENTS, MATCHES
from q2_propembed.actions.cautions import warn_of
from q2_propembed.actions.classifier import sample_digests
from q2_propembed.actions.training import profiles_of
from q2_propembed.actions.validation import SCORES, score_models
from q2_propembed.algorithms.models import Model
from q2_propembed.algorithms.profiles import Profiles
from q2_propembed.analyses.classifier import Classifier, FeatureMatching
from q2_propembed.analyses.matching import MatchedStudy, Matches
from q2_propembed.analyses.scores import Scores
from q2_propembed.examples import classification as examples

SAMPLES_PER_TASK = 1000
# Among fewer samples, features go missing by chance.
FEWEST_TO_JUDGE_ABSENCE = 10


@single_blas_thread
def predict(
    table: biom.Table,
    classifier: Classifier,
    sequences: pd.Series = None,
    covariates: Metadata = None,
    missing_samples: str = "error",
    n_jobs: int = 1,
) -> (pd.Series, pd.DataFrame, Matches):  # type: ignore[syntax]
    reopen = _opener(table, classifier.intake, covariates, missing_samples)
    study, profiles, matches = _take_in(reopen, classifier.intake, sequences, n_jobs)
    values = _probabilities(classifier.model, profiles, n_jobs)
    probabilities = pd.DataFrame(values, index=study.index, columns=list(classifier.classes))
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
) -> (Scores, Matches):  # type: ignore[syntax]
    opener = _opener(table, classifier.intake, covariates, missing_samples)
    reopen = _without_training_samples(functools.partial(opener, metadata, subjects), classifier)
    study, profiles, matches = _take_in(reopen, classifier.intake, sequences, n_jobs)
    labels = study.labels | {"classes": _in_classifiers_terms(study.classes, classifier)}
    models = {classifier.model.recipe.name: classifier.model, **classifier.floors}
    probabilities = {name: _probabilities(m, profiles, n_jobs) for name, m in models.items()}
    fitted_on = counted(classifier.record.n_samples or 0, "other sample")
    record = matches.record.noting(
        {"model": classifier.model.recipe.name, "seed": random_state},
        validation=f"an independent cohort, scored by a model fitted on {fitted_on}",
    )
    positive = classifier.classes.index(classifier.positive_class)
    return score_models(
        probabilities, study.sample_ids, labels, positive, record, random_state, n_jobs
    ), matches


def _opener(
    table: biom.Table, intake: FeatureMatching, covariates: Metadata | None, missing_samples: str
) -> Callable[..., Study]:
    """Opens the table with the classifier's covariates; other columns of the file are ignored."""
    names = [covariate.name for covariate in intake.covariates]
    lacking = [name for name in names if covariates is None or name not in covariates.columns]
    if lacking:
        raise ValueError(
            f"The classifier needs the covariates {some_of(lacking)}. Give `covariates` a metadata "
            "file with those columns."
        )
    if covariates is not None and not names:
        raise ValueError("The classifier was fitted without covariates. Leave `covariates` out.")
    return functools.partial(
        open_study,
        table,
        normalization=intake.normalization,
        missing_samples=missing_samples,
        variables=None if covariates is None else Metadata(covariates.to_dataframe()[names]),
        training=False,
    )


def _without_training_samples(
    opener: Callable[..., Study], classifier: Classifier
) -> Callable[..., Study]:
    study, known = opener(), set(classifier.training.digests)
    seen = study.sample_ids[[digest in known for digest in sample_digests(study)]]

    def reopen(unusable: dict[str, np.ndarray] | None = None) -> Study:
        if not seen.size and not unusable:
            return study
        return opener(unusable={"that the classifier was fitted on": seen, **(unusable or {})})

    return reopen


def _take_in(
    reopen: Callable[..., Study], intake: FeatureMatching, sequences: pd.Series | None, n_jobs: int
) -> tuple[Study, Profiles, Matches]:
    matched = MatchedStudy.start(reopen(), sequences, intake.identity)
    for vocabulary in intake.vocabularies:
        matched = matched.against(vocabulary, n_jobs)
    matched = matched.checked(reopen)
    matches = matched.matches()
    absent = intake.read_shares[matched.shares.getnnz(axis=0) == 0].sum() / intake.read_shares.sum()
    if absent > 0.5 and len(matches.samples) >= FEWEST_TO_JUDGE_ABSENCE:
        caution = (
            f"Poor match: features that held {percent(absent)} of the training reads are in none "
            "of these samples. Check that the table is unfiltered and of the same kind of sample."
        )
        matches = replace(matches, record=matches.record.noting(cautions=[caution]))
    warn_of(matches.record)
    return matched.study, profiles_of(matched, intake.normalization, intake.covariates), matches


def _probabilities(model: Model, profiles: Profiles, n_jobs: int) -> np.ndarray:
    rows = np.arange(len(profiles.summaries))
    parts = [rows[block] for block in blocks(rows.size, SAMPLES_PER_TASK)]
    return np.vstack(
        parallel_map(
            lambda part: model.probabilities(profiles.take(part)), parts, n_jobs, "Scoring"
        )
    )


def _in_classifiers_terms(classes: Labels, classifier: Classifier) -> Labels:
    unknown = [name for name in classes.names if name not in classifier.classes]
    if unknown:
        raise ValueError(
            f"The column {classes.column!r} has classes that the classifier does not know: "
            f"{some_of(unknown)}. It knows {some_of(classifier.classes)}. Rename them to match, "
            "or remove their samples."
        )
    codes = np.array([classifier.classes.index(name) for name in classes.names])
    return Labels(classes.column, classifier.classes, codes[classes.codes])


def register(registry: Registry) -> None:
    arguments = ARGUMENTS | {
        "covariates": Argument(
            MetadataType, "The classifier's covariates, if it has any. Other columns are ignored."
        )
    }
    registry.method(
        predict,
        name="Predict the classes of new samples",
        description=(
            "Matches a table's features to the classifier's, by sequence or by id, and scores "
            "each sample on its own."
        ),
        arguments=arguments,
        outputs={
            "predictions": Argument(SampleData[ClassifierPredictions], "The likeliest classes."),
            "probabilities": Argument(SampleData[Probabilities], "Each class's probability."),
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
            "it beside richness alone and read depth alone. See the result with `plot-scores`."
        ),
        arguments=arguments,
        outputs={"scores": SCORES, "matches": MATCHES},
        citations=["tataru2020", "rognes2016"],
        examples=[examples.evaluate_on_new_cohort],
    )
