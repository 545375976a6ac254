"""Which class each property points to in one cohort, and the features that make it so."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_patterns.design.privacy import widely_held
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.inference.feature_tests import higher_in, rank_tests
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.runtime.work import seeded
from q2_patterns.study import Record
from q2_propembed.algorithms.association_tests import normal_shuffles, rank_test
from q2_propembed.analyses.embedding import Embedding, leading_features

VERDICT = ("score", "higher_in", "z", "p_value", "significant")
# More than a page shows, so that cohorts can be found to share some.
DRIVERS = 40
DRIVER_SHUFFLES = 199
# A classifier with more classes than this stores the scores of its positive class alone.
MOST_STORED_CLASSES = 10


@dataclass(frozen=True)
class PropertyScoreSettings:
    """The settings of `score-associations`."""

    resamples: int = 40
    fraction: float = 0.5
    case_weight: float | str = "balanced"
    permutations: int = 1000
    random_state: int = 0


@dataclass(frozen=True)
class AssociationNotes:
    # How each were made, in words.
    forests: str
    shuffles: str
    of_means: bool = False  # As in `RankTest`.


@stored
@dataclass(frozen=True)
class AssociationScores:
    properties: pd.DataFrame  # By property, in the embedding's order.
    null_z: np.ndarray  # Shuffles x properties.
    null_maxima: np.ndarray  # Each shuffle's largest |z|.
    leaders: pd.DataFrame  # The features at either end of each property.
    sample_digests: np.ndarray  # To tell whether two cohorts overlap.
    positive_class: str
    other_class: str
    fingerprint: str  # Of the embedding.
    record: Record
    # The features that add most to each property's difference, if their abundances were known.
    drivers: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        require_columns(self.properties, "properties", *VERDICT, "stability", "auroc")
        require_columns(self.leaders, "leaders", "property", "end", "feature")
        if self.null_z.shape[1:] != (len(self.properties),):
            raise ValueError("The shuffles must have a column per property.")


@stored
@dataclass(frozen=True)
class ClassScores:
    """One class against the rest, as a classifier stores it.

    Each property's value in each shuffle would give the samples' ranks away, so it keeps only
    their covariance.
    """

    properties: pd.DataFrame
    drivers: pd.DataFrame | None
    null_covariance: np.ndarray
    null_maxima: np.ndarray
    positive_class: str
    other_class: str
    least_p: float
    shuffles: str
    of_means: bool = False

    def reversed(self) -> "ClassScores":
        """With the other class as the positive one."""
        found = self.properties
        found = found.assign(score=0 - found["score"], z=0 - found["z"], auroc=1 - found["auroc"])
        return replace(
            self, properties=found, positive_class=self.other_class, other_class=self.positive_class
        )


@dataclass(frozen=True)
class EmbeddedSamples:
    """Samples to score. `abundances` are normalised, and on the embedding's features."""

    properties: np.ndarray
    design: Design
    abundances: sparse.csr_matrix | None = None

    @classmethod
    def of(
        cls, abundances: sparse.csr_matrix, design: Design, embedding: Embedding
    ) -> "EmbeddedSamples":
        return cls(abundances @ embedding.vectors, design, abundances)


def default_scores(
    abundances: sparse.csr_matrix,
    design: Design,
    embedding: Embedding,
    positive_class: str,
    n_jobs: int | str = 1,
) -> dict[str, ClassScores]:
    """What a classifier keeps in place of its samples, by the class set against the rest."""
    # Rare features count in the properties, but are never named as their drivers.
    described = abundances.multiply(widely_held(abundances, design)).tocsr()
    cohort = EmbeddedSamples(abundances @ embedding.vectors, design, described)
    names = design.class_names
    scored = names if 2 < len(names) <= MOST_STORED_CLASSES else [positive_class]
    return {
        name: _score(cohort, embedding, name, PropertyScoreSettings(), n_jobs)[0] for name in scored
    }


def stored_associations(
    kept: dict[str, ClassScores],
    embedding: Embedding,
    positive_class: str,
    record: Record,
    digests: np.ndarray,
) -> AssociationScores | None:
    """From `default_scores`, if the class is among them."""
    by_class = {scores.other_class: scores.reversed() for scores in kept.values()} | kept
    if (scores := by_class.get(positive_class)) is None:
        return None
    rng = seeded(0, "normal shuffles")
    null_z = normal_shuffles(scores.null_covariance, PropertyScoreSettings().permutations, rng)
    return _associations(scores, null_z, embedding, PropertyScoreSettings(), record, digests)


def cohort_associations(
    cohort: EmbeddedSamples,
    embedding: Embedding,
    positive_class: str,
    scoring: PropertyScoreSettings,
    record: Record,
    digests: np.ndarray,
    n_jobs: int | str = 1,
) -> AssociationScores:
    scores, null_z = _score(cohort, embedding, positive_class, scoring, n_jobs)
    return _associations(scores, null_z, embedding, scoring, record, digests)


def chosen_class(classes: tuple[str, ...], asked: str | None, usual: str) -> str:
    """The class that positive scores point to. Of two, either gives the same finding."""
    if asked is None and len(classes) == 2:
        return usual if usual in classes else classes[1]
    if asked is None or asked not in classes:
        given = "" if asked is None else f", not {asked!r}"
        raise ValueError(
            "Scores set one class against the rest. Set `positive_class` to one of "
            f"{some_of(classes)}{given}."
        )
    return asked


def _score(
    cohort: EmbeddedSamples,
    embedding: Embedding,
    positive: str,
    scoring: PropertyScoreSettings,
    n_jobs: int | str,
) -> tuple[ClassScores, np.ndarray]:
    """The scores, and each property's z in each shuffle."""
    from q2_propembed.algorithms.associations import score_directions

    values, design = cohort.properties, _against_the_rest(cohort.design, positive)
    weight = None if scoring.case_weight == "balanced" else float(scoring.case_weight)
    found = score_directions(
        values, design, scoring.resamples, scoring.fraction, weight, scoring.random_state, n_jobs
    )
    test = rank_test(values, design, scoring.permutations, scoring.random_state)
    columns = {
        "score": found.scores,
        "stability": found.stability,
        "importance": found.importance,
        "higher_in": higher_in(values, design),
        "auroc": test.auroc,
        "z": test.z,
        "p_value": test.p_values,
        "significant": (test.p_values <= SIGNIFICANT) & (found.scores * test.z > 0),
    }
    unadjusted = design.ignoring_confounders(
        lambda plain: rank_test(values, plain, scoring.permutations, scoring.random_state)
    )
    if unadjusted is not None:
        columns["unadjusted_p_value"] = unadjusted.p_values
    scores = ClassScores(
        properties=pd.DataFrame(columns, index=pd.Index(embedding.properties, name="property")),
        drivers=None if cohort.abundances is None else _drivers(cohort, design, embedding, test.z),
        null_covariance=test.null_z.T @ test.null_z / len(test.null_z),
        null_maxima=test.null_maxima,
        positive_class=positive,
        other_class=design.class_names[0],
        least_p=design.least_p,
        shuffles=test.shuffles,
        of_means=test.of_means,
    )
    return scores, test.null_z


def _against_the_rest(design: Design, positive: str) -> Design:
    others = [name for name in design.class_names if name != positive]
    rest = others[0] if len(others) == 1 else f"not {positive}"
    is_case = design.labels == design.class_names.index(positive)
    return replace(design, outcome=Classes((rest, positive), is_case.astype(np.int64)))


def _drivers(
    cohort: EmbeddedSamples, design: Design, embedding: Embedding, z: np.ndarray
) -> pd.DataFrame:
    """A property is a sum over features, and so is its difference between the classes."""
    differences = design.frame.slopes(cohort.abundances)[:, 0]
    higher = higher_in(cohort.abundances, design)
    alone = rank_tests(cohort.abundances, design, DRIVER_SHUFFLES, seeded(0, "drivers"))
    # Noise in a variable feature can be a large part too, so a feature must differ on its own.
    differences *= alone.q_values <= SIGNIFICANT
    # A feature whose mean and ranks disagree owes its difference to a few samples.
    differences *= higher == np.where(differences > 0, *design.class_names[::-1])
    spreads = cohort.properties.std(axis=0)
    parts = differences[:, None] * embedding.vectors * np.sign(z) / np.where(spreads, spreads, 1)
    rows = np.argsort(-parts.T.round(12), axis=1, kind="stable")[:, :DRIVERS]
    drivers = pd.DataFrame(
        {
            "property": np.repeat(np.array(embedding.properties, dtype=object), rows.shape[1]),
            "feature": embedding.feature_ids[rows.ravel()],
            "higher_in": higher[rows.ravel()],
            "q_value": alone.q_values[rows.ravel()],
            "contribution": np.take_along_axis(parts.T, rows, axis=1).ravel(),
        }
    )
    return drivers[drivers["contribution"] > 0].reset_index(drop=True)


def _associations(
    scores: ClassScores,
    null_z: np.ndarray,
    embedding: Embedding,
    scoring: PropertyScoreSettings,
    record: Record,
    digests: np.ndarray,
) -> AssociationScores:
    from q2_propembed.algorithms.associations import TREES

    units = "samples" if record.n_subjects is None else "subjects (a sample each)"
    forests = f"{scoring.resamples:,} forests of {TREES} trees of depth 2"
    forests += f", each on {scoring.fraction:.0%} of the {units}"
    settings = {
        "scored by": forests,
        "case weight": scoring.case_weight,
        "association test": scores.shuffles,
        "seed": scoring.random_state,
        "embedding fingerprint": embedding.fingerprint,
    }
    record = replace(record, least_p=scores.least_p)
    notes = AssociationNotes(forests, scores.shuffles, scores.of_means)
    return AssociationScores(
        properties=scores.properties,
        null_z=null_z,
        null_maxima=scores.null_maxima,
        leaders=leading_features(embedding),
        sample_digests=digests,
        positive_class=scores.positive_class,
        other_class=scores.other_class,
        fingerprint=embedding.fingerprint,
        record=record.noting(settings, parameters=notes),
        drivers=scores.drivers,
    )
