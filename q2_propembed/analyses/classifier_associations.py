"""Association scores for a classifier's embedding: of its training samples, or of a table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.study import Record
from q2_patterns.study.depth_rule import DETECTION_LIMIT, READ_DEPTH
from q2_patterns.study.training_table import sample_digests
from q2_propembed.analyses.associations import (
    AssociationScores,
    EmbeddedSamples,
    PropertyScoreSettings,
    chosen_class,
    cohort_associations,
    stored_associations,
)
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.matching import match_to_embedding
from q2_propembed.analyses.training import StudyNotes


def design_columns(classifier: Classifier) -> dict[str, list[str]]:
    """The names of the columns that a classifier was given beside its classes, by parameter."""
    record = classifier.record
    confounders = [table.column for table in record.confounders]
    columns: dict[str, Sequence[str | None]] = {
        "subjects": [record.subject_column],
        "studies": [record.typed(StudyNotes).study_column],
        "confounders": [name for name in confounders if name not in (READ_DEPTH, DETECTION_LIMIT)],
    }
    return {role: list(filter(None, names)) for role, names in columns.items() if any(names)}


def training_associations(
    classifier: Classifier,
    positive_class: str | None,
    scoring: PropertyScoreSettings,
    n_jobs: int | str,
) -> AssociationScores:
    positive = chosen_class(classifier.classes, positive_class, classifier.positive_class)
    # The classifier's own model plays no part, so its settings would mislead.
    record = replace(classifier.record, settings={}, parameters={}, validation=None)
    record = record.noting({"normalisation": classifier.intake.normalization})
    embedding = classifier.embedding
    if embedding is None:
        raise ValueError(
            "This classifier uses no embedding, so it has no properties to score. Give `table` and "
            "`metadata` too, or fit it with an `embedding` from `train-embedding`."
        )
    if (training := classifier.training) is not None:
        classes = Classes(classifier.classes, training.classes)
        design = Design.of(classes, training.subjects, studies=training.studies)
        cohort = EmbeddedSamples(training.properties, design)
        return cohort_associations(
            cohort, embedding, positive, scoring, record, training.digests, n_jobs
        )
    found = stored_associations(
        classifier.associations, embedding, positive, record, classifier.digests
    )
    if found is None or scoring != PropertyScoreSettings():
        lacking = (
            f"none for {positive!r}" if found is None else "only those at the default settings"
        )
        raise ValueError(
            "A classifier keeps association scores rather than its training samples, and this one "
            f"has {lacking}. For others, give `score-associations` the `table` and `metadata` "
            "again, with any `sequences`, `subjects`, `studies` and `confounders`."
        )
    return found


def table_associations(
    classifier: Classifier,
    embedding: Embedding,
    given: GivenStudy,
    normalization: str,
    positive_class: str | None,
    scoring: PropertyScoreSettings,
) -> AssociationScores:
    matched = match_to_embedding(given, embedding, normalization, classifier.intake.identity)
    study, abundances = matched.study, matched.abundances(normalization)
    record = matched.matches().record.noting({"normalisation": normalization})
    if given.question.reference_class is None:
        record = _with_reference_of(classifier.record, record)
    positive = chosen_class(study.design.class_names, positive_class, classifier.positive_class)
    cohort = EmbeddedSamples.of(abundances, study.design, embedding)
    digests = np.array(sorted(sample_digests(study)), dtype=object)
    return cohort_associations(cohort, embedding, positive, scoring, record, digests, given.n_jobs)


def _with_reference_of(fitted: Record, record: Record) -> Record:
    """Samples of the classifier's classes keep its reference, and so their colours."""
    if fitted.reference_class is None or fitted.class_sizes.keys() != record.class_sizes.keys():
        return record
    decisions = [decision for decision in record.decisions if decision.topic != "reference"]
    decisions += [decision for decision in fitted.decisions if decision.topic == "reference"]
    return replace(record, reference_class=fitted.reference_class, decisions=tuple(decisions))
