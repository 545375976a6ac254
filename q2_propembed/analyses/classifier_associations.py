"""Association scores for a classifier's embedding: of its training samples, or of a table."""

from dataclasses import replace

import numpy as np

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_propembed.analyses.associations import (
    AssociationScores,
    AssociationSettings,
    EmbeddedSamples,
    chosen_class,
    cohort_associations,
    stored_associations,
)
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.matching import MatchedStudy


def training_associations(
    classifier: Classifier,
    positive_class: str | None,
    scoring: AssociationSettings,
    n_jobs: int | str,
) -> AssociationScores:
    positive = chosen_class(classifier.classes, positive_class, classifier.positive_class)
    # The classifier's own model plays no part, so its settings would mislead.
    record = replace(classifier.record, settings={}, parameters={}, validation=None)
    record = record.noting({"normalisation": classifier.intake.normalization})
    embedding = classifier.embedding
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
    if found is None or scoring != AssociationSettings():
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
    matched: MatchedStudy,
    normalization: str,
    digests: np.ndarray,
    positive_class: str | None,
    scoring: AssociationSettings,
    n_jobs: int | str,
) -> AssociationScores:
    design = matched.study.design
    positive = chosen_class(design.class_names, positive_class, classifier.positive_class)
    cohort = EmbeddedSamples.of(matched.abundances(normalization), design, classifier.embedding)
    record = matched.matches().record.noting({"normalisation": normalization})
    return cohort_associations(
        cohort, classifier.embedding, positive, scoring, record, digests, n_jobs
    )
