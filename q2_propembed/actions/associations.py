"""`score-associations` and its page."""

import biom
import pandas as pd
from qiime2 import Metadata, MetadataColumn
from qiime2.plugin import Int, Range, Str

from q2_patterns.data.kinds import fitting_normalization
from q2_patterns.plugin.parameters import Argument, Column, Positive, PositiveShare, Table, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_propembed.actions import arguments
from q2_propembed.actions.embedding import train_embedding
from q2_propembed.actions.interpret_inputs import INPUTS
from q2_propembed.analyses.associations import AssociationScores, PropertyScoreSettings
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.classifier_associations import table_associations, training_associations
from q2_propembed.analyses.embedding import Embedding, require_one_embedding
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.pathways import PathwayCorrelations
from q2_propembed.artifacts.associations import PropertyAssociations
from q2_propembed.artifacts.classifier import PropertyClassifier
from q2_propembed.examples import interpretation as examples
from q2_propembed.reports.associations import association_finding
from q2_propembed.reports.interpret import with_cards
from q2_propembed.reports.property_cards import card_section


@single_blas_thread
def score_associations(
    classifier: Classifier,
    positive_class: str = None,
    resamples: int = PropertyScoreSettings.resamples,
    fraction: float = PropertyScoreSettings.fraction,
    case_weight: float | str = PropertyScoreSettings.case_weight,
    permutations: int = PropertyScoreSettings.permutations,
    random_state: int = PropertyScoreSettings.random_state,
    n_jobs: int = 1,
    table: biom.Table = None,
    metadata: MetadataColumn = None,
    sequences: pd.Series = None,
    subjects: MetadataColumn = None,
    studies: MetadataColumn = None,
    confounders: Metadata = None,
    confounder_columns: list = None,
    depth: str = "match",
    independent_samples: bool = False,
    missing_samples: str = "error",
    same_feature_ids: bool = False,
    table_kind: str = "auto",
    reference_class: str = None,
    read_depths: MetadataColumn = None,
    embedding: Embedding = None,
) -> AssociationScores:
    require_one_embedding(e.fingerprint for e in (embedding, classifier.embedding) if e is not None)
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
    scoring = PropertyScoreSettings(resamples, fraction, case_weight, permutations, random_state)
    if table is None or metadata is None:
        of_samples = table, metadata, sequences, subjects, studies, confounders, confounder_columns
        if (
            any(argument is not None for argument in of_samples)
            or depth != "match"
            or independent_samples
        ):
            raise ValueError(
                "Give both `table` and `metadata`, or neither. Without them, the samples are the "
                "classifier's, with the subjects, confounders and depths that it was fitted with."
            )
        return training_associations(classifier, positive_class, scoring, n_jobs)
    intake = classifier.intake
    normalization = fitting_normalization(
        intake.normalization, table.matrix_data, table.type, table_kind
    )
    given = GivenStudy(
        Dataset.of(table, table_kind),
        question,
        sequences,
        same_feature_ids=same_feature_ids,
        n_jobs=n_jobs,
    )
    embedding = embedding or classifier.embedding
    if embedding is None:  # The one that `interpret` would train, so their properties agree.
        embedding = train_embedding(
            table,
            sequences,
            missing_samples=missing_samples,
            random_state=random_state,
            n_jobs=n_jobs,
            table_kind=table_kind,
        )
    return table_associations(classifier, embedding, given, normalization, positive_class, scoring)


def plot_associations(
    output_dir: str,
    associations: AssociationScores,
    correlations: PathwayCorrelations = None,
    taxonomy: pd.Series = None,
    pathway_names: MetadataColumn = None,
) -> None:
    require_one_embedding(r.fingerprint for r in (associations, correlations) if r is not None)
    cards = card_section(associations.leaders, associations, correlations, taxonomy, pathway_names)
    finding = with_cards(association_finding(associations, taxonomy), cards)
    write_report(
        output_dir, "Properties and classes", finding, plugin="propembed", taxonomy=taxonomy
    )


ARGUMENTS = INPUTS | {
    "classifier": Argument(
        PropertyClassifier,
        "A classifier with any model. One that was given an embedding or learned one holds its "
        "training samples' scores at the default settings. For any other, give `table` and "
        "`metadata`.",
    ),
    "embedding": Argument(
        INPUTS["embedding"].type,
        "For a classifier that has none. By default, one is trained on the table.",
    ),
    "table": Argument(
        Table,
        "The samples to score, with their classes in `metadata`: the training samples again, for "
        "settings other than the defaults, or another cohort.",
    ),
    "sequences": arguments.ARGUMENTS["sequences"],
    "studies": Argument(
        Column, "The column that names each sample's study. Samples are compared within studies."
    ),
    "positive_class": Argument(
        Str,
        "The class that positive scores point to; by default the classifier's. With more than two "
        "classes, name the one to set against the rest.",
    ),
    "resamples": Argument(Int % Range(2, None), "The number of forests, each on its own resample."),
    "fraction": Argument(
        PositiveShare,
        "The share of each class's subjects that a resample draws.",
    ),
    "case_weight": Argument(
        Positive | one_of(["balanced"]),
        "What a sample of the positive class weighs against any other. 'balanced' gives both "
        "sides the same total in each study. The paper's is 20.",
    ),
    "associations": Argument(PropertyAssociations, "The result of `score-associations`."),
}


def register(registry: Registry) -> None:
    registry.method(
        score_associations,
        name="Score which class each property of an embedding points to",
        description=(
            "Grows forests of depth 2 on resamples of a cohort's subjects, and counts how often "
            "higher values of each property lead to the positive class. Gives each score's "
            "stability, and a rank test against shuffled labels that is corrected over properties. "
            "The cohort is the classifier's own unless a `table` is given. To test taxa, use "
            "`associate`."
        ),
        arguments=ARGUMENTS,
        outputs={"associations": Argument(PropertyAssociations, "A score for each property.")},
        citations=["tataru2020"],
        examples=[examples.score_with_other_settings, examples.score_a_classifier],
    )
    registry.visualizer(
        plot_associations,
        name="Show which class each property of an embedding points to",
        description=(
            "The scores of `score-associations`, their test, and the taxa behind the top "
            "properties."
        ),
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.plot_scores],
    )
