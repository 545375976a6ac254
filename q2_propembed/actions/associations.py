"""`score-associations` and its page."""

from dataclasses import replace

import pandas as pd
from qiime2 import MetadataColumn
from qiime2.plugin import Int, Range, Str

from q2_patterns.plugin.parameters import Argument, Positive, PositiveShare, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.stats.significance import SIGNIFICANT
from q2_propembed.actions.interpret_inputs import INPUTS
from q2_propembed.algorithms.association_tests import RankTest, rank_test
from q2_propembed.algorithms.associations import TREES, Cohort, Directions, score_directions
from q2_propembed.analyses.associations import Associations, higher_in
from q2_propembed.analyses.classifier import Classifier
from q2_propembed.analyses.embedding import Embedding, leading_features, require_one_embedding
from q2_propembed.analyses.pathways import PathwayCorrelations
from q2_propembed.artifacts.associations import PropertyAssociations
from q2_propembed.artifacts.classifier import PropertyClassifier
from q2_propembed.examples import interpretation as examples
from q2_propembed.reports.associations import association_finding
from q2_propembed.reports.findings import page_of
from q2_propembed.reports.property_cards import card_section


@single_blas_thread
def score_associations(
    classifier: Classifier,
    positive_class: str = None,
    resamples: int = 40,
    fraction: float = 0.5,
    case_weight: float | str = "balanced",
    permutations: int = 1000,
    random_state: int = 0,
    n_jobs: int = 1,
) -> Associations:
    contrast = _contrast(classifier, positive_class)
    training, embedding = classifier.training, classifier.embedding
    is_case = training.classes == classifier.classes.index(contrast[0])
    cohort = Cohort(training.properties, is_case, training.subjects, training.studies)
    weight = None if case_weight == "balanced" else float(case_weight)
    found = score_directions(cohort, resamples, fraction, weight, random_state, n_jobs)
    test = rank_test(cohort, permutations, random_state)
    units = "samples" if training.subjects is None else "subjects (a sample each)"
    scheme = "" if training.subjects is None else ", respecting subjects"
    scheme += "" if training.studies is None else ", within studies"
    forests = f"{resamples:,} forests of {TREES} trees of depth 2"
    settings = {
        "normalisation": classifier.intake.normalization,
        "scored by": f"{forests}, each on {fraction:.0%} of the {units}",
        "case weight": case_weight,
        "association test": f"{permutations:,} shuffles of the labels{scheme}",
        "seed": random_state,
        "embedding fingerprint": embedding.fingerprint,
    }
    return Associations(
        properties=_by_property(found, test, contrast, embedding),
        null_z=test.null_z,
        null_maxima=test.null_maxima,
        leaders=leading_features(embedding),
        sample_digests=training.digests,
        positive_class=contrast[0],
        other_class=contrast[1],
        fingerprint=embedding.fingerprint,
        # The classifier's own model plays no part, so its settings would mislead.
        record=replace(classifier.record, settings={}, validation=None).noting(settings),
    )


def _by_property(
    found: Directions, test: RankTest, contrast: tuple[str, str], embedding: Embedding
) -> pd.DataFrame:
    columns = {
        "score": found.scores,
        "stability": found.stability,
        "importance": found.importance,
        "higher_in": higher_in(test.z, *contrast),
        "auroc": test.auroc,
        "z": test.z,
        "p_value": test.p_values,
        "significant": (test.p_values <= SIGNIFICANT) & (found.scores * test.z > 0),
    }
    return pd.DataFrame(columns, index=pd.Index(embedding.properties, name="property"))


def _contrast(classifier: Classifier, positive_class: str | None) -> tuple[str, str]:
    """The class that positive scores point to, and a name for the rest."""
    if positive_class is None and len(classifier.classes) == 2:
        positive_class = classifier.positive_class
    if positive_class not in classifier.classes:
        given = "" if positive_class is None else f", not {positive_class!r}"
        raise ValueError(
            "Scores set one class against the rest. Set `positive_class` to one of "
            f"{some_of(classifier.classes)}{given}."
        )
    others = [name for name in classifier.classes if name != positive_class]
    return str(positive_class), others[0] if len(others) == 1 else f"not {positive_class}"


def plot_associations(
    output_dir: str,
    associations: Associations,
    correlations: PathwayCorrelations = None,
    taxonomy: pd.Series = None,
    pathway_names: MetadataColumn = None,
) -> None:
    require_one_embedding(r.fingerprint for r in (associations, correlations) if r is not None)
    cards = card_section(associations.leaders, associations, correlations, taxonomy, pathway_names)
    sections = page_of(association_finding(associations), lead=[cards])
    write_page(output_dir, "Properties and classes", sections)


ARGUMENTS = INPUTS | {
    "classifier": Argument(
        PropertyClassifier,
        "A classifier with any model. The properties and classes of its training samples are used.",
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
        name="Score which class each property points to",
        description=(
            "Grows forests of depth 2 on resamples of a classifier's training samples, and counts "
            "how often higher values of each property lead to the positive class. Gives each "
            "score's stability, and a rank test against shuffled labels that is corrected over "
            "properties."
        ),
        arguments=ARGUMENTS,
        outputs={"associations": Argument(PropertyAssociations, "A score for each property.")},
        citations=["tataru2020"],
        examples=[examples.score_a_classifier],
    )
    registry.visualizer(
        plot_associations,
        name="Plot association scores",
        description="The scores, their test, and the taxa behind the top properties.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.plot_scores],
    )
