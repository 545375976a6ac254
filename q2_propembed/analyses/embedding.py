"""An embedding: a vector of properties for each feature, trained on a study or imported."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import stored
from q2_patterns.study import LeftOut, Record, Study
from q2_patterns.study.sharing import shareable
from q2_patterns.study.training_table import TrainingTable
from q2_propembed.algorithms.vectors import extreme_rows
from q2_propembed.algorithms.vocabulary import (
    FEWEST_FEATURES,
    TrainedVectors,
    prevalent_features,
    train_vectors,
)

# GloVe ends its output with a vector for unknown words, which is no feature.
UNKNOWN = "<unk>"
# How many features describe each end of a property.
LEADERS = 5
NEARLY_FULL = 0.98
_DNA = re.compile(r"[ACGTURYSWKMBDHVN]{32,}", re.IGNORECASE)


@stored
@dataclass(frozen=True)
class Vocabulary:
    """Features that others can be matched to."""

    feature_ids: np.ndarray
    sequences: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Vocabulary":
        sequences = None if self.sequences is None else self.sequences[rows]
        return Vocabulary(self.feature_ids[rows], sequences)


@stored
@dataclass(frozen=True)
class Embedding:
    feature_ids: np.ndarray  # Sorted.
    vectors: np.ndarray  # Features x properties.
    properties: tuple[str, ...]
    record: Record
    sequences: np.ndarray | None = None
    # The loss after each sweep of training; none if the embedding was imported.
    losses: tuple[float, ...] = ()
    # To know its own table again, if it was trained here.
    training_table: TrainingTable | None = None

    def __post_init__(self) -> None:
        if self.vectors.shape != (len(self.feature_ids), len(self.properties)):
            raise ValueError("The vectors must have a row per feature and a column per property.")
        if self.sequences is not None and len(self.sequences) != len(self.feature_ids):
            raise ValueError("There must be a sequence for each feature, or none at all.")
        if self.vectors.size == 0:
            raise ValueError("The embedding has no features or no properties.")
        for noun, names in (("feature id", self.feature_ids), ("property name", self.properties)):
            index = pd.Index(names)
            if index.has_duplicates:
                repeated = index[index.duplicated()].unique()
                raise ValueError(
                    f"The embedding repeats {counted(len(repeated), noun)}. Keep one of each: "
                    f"{some_of(repeated)}."
                )
        broken = ~np.isfinite(self.vectors).all(axis=1)
        if broken.any():
            raise ValueError(
                "The embedding has missing or infinite values for "
                f"{counted(broken.sum(), 'feature')}. Remove them: "
                f"{some_of(self.feature_ids[broken])}."
            )

    @property
    def fingerprint(self) -> str:
        """Properties of two trainings are unrelated, so results combine only if this is equal."""
        return fingerprint(self.feature_ids, self.vectors.astype(np.float64))

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.feature_ids, self.sequences)

    def require_same_run(self, study: Study, takes_sequences: bool = False) -> None:
        """For matching by id. Stops if ids such as ASV1 may name other features in `study`."""
        known = self.training_table or TrainingTable(self.feature_ids, np.ones(len(self.vectors)))
        known.require_same_run(study, takes_sequences)

    @property
    def frame(self) -> pd.DataFrame:
        index = pd.Index(self.feature_ids, name="id")
        return pd.DataFrame(self.vectors, index=index, columns=list(self.properties))


def property_names(count: int) -> tuple[str, ...]:
    return tuple(f"property_{number}" for number in range(1, count + 1))


def as_sequences(texts: Iterable[str]) -> np.ndarray | None:
    """The texts as upper-case DNA, if every one of them is a sequence."""
    texts = list(texts)
    if not all(_DNA.fullmatch(text) for text in texts):
        return None
    return np.array([text.upper().replace("U", "T") for text in texts], dtype=object)


def sequences_of(feature_ids: np.ndarray, given: Mapping[str, str] | None) -> np.ndarray | None:
    """Each feature's sequence: the given one or, if none are given, its id where that is DNA."""
    if given is None:
        return as_sequences(feature_ids)
    lacking = [feature for feature in feature_ids if feature not in given]
    if lacking:
        raise ValueError(
            f"The sequences lack {counted(len(lacking), 'feature')}. Give the sequences of these "
            f"too: {some_of(lacking)}. Their own ids are {some_of(given.keys())}."
        )
    texts = [str(given[feature]).upper().replace("U", "T") for feature in feature_ids]
    return np.array(texts, dtype=object)


def imported_embedding(
    frame: pd.DataFrame, sequences: Mapping[str, str] | None = None
) -> Embedding:
    """From a table of features by properties. Columns that are only numbered get our names."""
    frame = frame.rename(index=str).drop(index=UNKNOWN, errors="ignore").sort_index()
    try:
        vectors = frame.to_numpy(dtype=np.float64)
    except ValueError as error:
        raise ValueError(
            f"An embedding holds only numbers, with the feature ids as its index: {error}."
        ) from None
    names = tuple(str(name) for name in frame.columns)
    if all(name.isdigit() for name in names):
        names = property_names(len(names))
    feature_ids = frame.index.to_numpy(dtype=object)
    record = Record(n_features=len(frame)).noting({"embedding": "imported"})
    return Embedding(feature_ids, vectors, names, record, sequences_of(feature_ids, sequences))


def rows_shared(embedding: Embedding, ids: Iterable[str], source: str, fewest: int) -> np.ndarray:
    """Which of the embedding's features are among `ids`. Stops if there are too few."""
    ids = list(ids)
    shared = pd.Index(embedding.feature_ids).isin(ids)
    if shared.sum() < fewest:
        raise ValueError(
            f"The embedding shares {counted(shared.sum(), 'feature')} with {source}, and at least "
            f"{fewest} are needed. Make {source} from the embedding's own features. The "
            f"embedding's ids are {some_of(embedding.feature_ids)}; those of {source} are "
            f"{some_of(ids)}."
        )
    return shared


def require_one_embedding(fingerprints: Iterable[str]) -> None:
    distinct = dict.fromkeys(fingerprints)
    if len(distinct) > 1:
        raise ValueError(
            "The inputs come from different embeddings. Give the same `embedding` to "
            "`fit-classifier` for every cohort, and to every later step: a property of one has "
            f"nothing to do with that of another. Their fingerprints are {some_of(distinct)}."
        )


def leading_features(embedding: Embedding) -> pd.DataFrame:
    ends = zip(("high", "low"), extreme_rows(embedding.vectors, LEADERS), strict=True)
    leaders = [
        (name, end, embedding.feature_ids[row], embedding.vectors[row, column])
        for end, rows in ends
        for column, name in enumerate(embedding.properties)
        for row in rows[column]
    ]
    return pd.DataFrame(leaders, columns=["property", "end", "feature", "value"])


def trained_embedding(
    study: Study,
    sequences: Mapping[str, str] | None,
    *,
    dimensions: int,
    weighting: str,
    min_prevalence: int,
    max_features: int,
    x_max: float,
    alpha: float,
    tolerance: float,
    max_sweeps: int,
    random_state: int,
    n_jobs: int | str,
) -> Embedding:
    columns = _vocabulary(study, min_prevalence, max_features)
    feature_ids = study.feature_ids[columns]
    known = sequences_of(feature_ids, sequences)
    solver = {"x_max": x_max, "alpha": alpha, "tolerance": tolerance, "max_sweeps": max_sweeps}
    trained = train_vectors(
        study.counts, columns, dimensions, weighting, n_jobs, random_state=random_state, **solver
    )
    settings = {"weighting": weighting, "minimum prevalence": min_prevalence, "seed": random_state}
    settings |= {"weight cap": f"{x_max:g}", "weight exponent": f"{alpha:g}"}
    record = shareable(_record(study, trained, dimensions).noting(settings), study)
    names = property_names(trained.vectors.shape[1])
    return Embedding(
        feature_ids, trained.vectors, names, record, known, trained.losses, TrainingTable.of(study)
    )


def _vocabulary(study: Study, min_prevalence: int, max_features: int) -> np.ndarray:
    columns = prevalent_features(study.counts, min_prevalence, max_features)
    if columns.size < FEWEST_FEATURES:
        raise ValueError(
            f"An embedding needs at least {FEWEST_FEATURES} features, and the table has "
            f"{counted(columns.size, 'feature')} in at least {min_prevalence:,} of its "
            f"{counted(study.sample_ids.size, 'sample')}. Lower `min_prevalence`, or give a "
            "larger table."
        )
    return columns


def _record(study: Study, trained: TrainedVectors, dimensions: int) -> Record:
    cautions = []
    if not trained.converged:
        cautions.append("Training stopped before the loss had settled. Raise max_sweeps.")
    if trained.vectors.shape[1] < dimensions:
        cautions.append(
            f"The {counted(trained.columns.size, 'feature')} of the vocabulary support only "
            f"{trained.vectors.shape[1]:,} of the {dimensions:,} properties that were asked for."
        )
    if (
        study.counts[:, trained.columns].nnz
        > NEARLY_FULL * study.sample_ids.size * trained.columns.size
    ):
        cautions.append(
            "Nearly every sample holds every feature, and an embedding learns only from presence. "
            "Its properties say little more than how abundant each feature is."
        )
    rare = tuple(np.delete(study.feature_ids, trained.columns))
    return replace(study.record, n_features=trained.columns.size).noting(
        cautions=cautions, left_out=[LeftOut("feature", "too rare for the vocabulary", rare)]
    )
