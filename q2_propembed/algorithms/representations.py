"""The columns that a model is fitted on, each group of them learned from training samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import Matrix
from q2_patterns.design.design import Design
from q2_patterns.design.privacy import fewest_described, widely_held
from q2_patterns.linalg.pca import leading_components
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.stored import require_finite, stored
from q2_patterns.runtime.work import seeded
from q2_propembed.algorithms.profiles import SUMMARIES, Profiles
from q2_propembed.algorithms.vocabulary import (
    FEWEST_FEATURES,
    TrainedVectors,
    prevalent_features,
    train_vectors,
)

# A linear model makes counts dense, and an embedding is learned again in each fold, so each is
# limited to the most prevalent features.
MAX_COUNTED_FEATURES = 10_000
MAX_LEARNED_FEATURES = 1_000
# As a rival within one study, half as many predict as well, in a quarter of the time. Across
# studies they do not.
MAX_RIVAL_FEATURES = 500
# Further sweeps would double the wait, and the features' similarities have all but settled by then.
LEARNING_SWEEPS = 5

COVARIATES, TAXA, RANDOM = "covariates", "taxa", "random embedding"
# The groups of columns in each representation that users can ask for.
REPRESENTATIONS = {
    "embedding": ("embedding",),
    "embedding-and-counts": ("embedding", "counts"),
    "embedding-and-richness": ("embedding", "common richness"),
    "embedding-counts-and-richness": ("embedding", "counts", "common richness"),
    "counts": ("counts",),
    "pca": ("PCA",),
}


@stored
@dataclass(frozen=True)
class ColumnGroup:
    """Some columns of the profiles, multiplied by `vectors` if there are any."""

    name: str
    columns: np.ndarray
    vectors: np.ndarray | None = None

    def __post_init__(self) -> None:
        if self.vectors is not None:
            require_finite("model", self.vectors)

    @property
    def width(self) -> int:
        return self.columns.size if self.vectors is None else self.vectors.shape[1]

    @property
    def reads_features(self) -> bool:
        return self.name not in (*SUMMARIES, TAXA, COVARIATES)

    def values(self, profiles: Profiles) -> Matrix:
        sources = {TAXA: profiles.taxa, COVARIATES: profiles.covariates}
        source = profiles.summaries if self.name in SUMMARIES else profiles.abundances
        values = sources.get(self.name, source)[:, self.columns]
        return values if self.vectors is None else values @ self.vectors


def side_by_side(groups: Sequence[ColumnGroup], profiles: Profiles) -> Matrix:
    """Sparse if any of the groups is."""
    parts = [group.values(profiles) for group in groups]
    if not any(map(sparse.issparse, parts)):
        return np.hstack(parts)
    return sparse.hstack([sparse.csr_matrix(part) for part in parts], format="csr")


@dataclass
class TrainingProfiles:
    """What the models of one fold are fitted on. They share one embedding, given or learned."""

    profiles: Profiles
    design: Design
    source: ColumnGroup | int  # An embedding, or the number of properties to learn.
    seed: int
    n_jobs: int | str = 1
    most_features: int = MAX_LEARNED_FEATURES
    _learned: TrainedVectors | None = None

    def learned(self) -> TrainedVectors:
        """From these samples alone, with a lower bar for features when they are few."""
        # Before Python 3.12, `cached_property` would make all folds wait on one lock.
        if self._learned is not None:
            return self._learned
        assert isinstance(self.source, int)
        abundances = self.profiles.abundances
        min_prevalence = int(np.clip(abundances.shape[0] // 10, 2, 10))
        columns = self._usable_features(min_prevalence, self.most_features)
        if columns.size < FEWEST_FEATURES:
            raise ValueError(
                f"Learning an embedding needs {FEWEST_FEATURES} features that are each in at least "
                f"{min_prevalence} training samples and {fewest_described(self.design)} subjects, "
                "and there are "
                f"{counted(columns.size, 'feature')}. Give an `embedding`, or a table with more "
                "samples and features."
            )
        self._learned = train_vectors(
            abundances,
            columns,
            self.source,
            "harmonic",
            self.n_jobs,
            random_state=self.seed,
            max_sweeps=LEARNING_SWEEPS,
        )
        return self._learned

    def group(self, name: str) -> ColumnGroup:
        """PCA and the random embedding get as many dimensions as the embedding."""
        profiles, source = self.profiles, self.source
        if name == "embedding":
            if isinstance(source, ColumnGroup):
                return source
            return ColumnGroup(name, self.learned().columns, self.learned().vectors)
        if name == RANDOM:
            like = self.group("embedding")
            vectors = seeded(self.seed, name).normal(size=(like.columns.size, like.width))
            return ColumnGroup(name, like.columns, vectors)
        if name in SUMMARIES:
            return ColumnGroup(name, np.array([SUMMARIES.index(name)]))
        if name == COVARIATES:
            return ColumnGroup(name, np.arange(profiles.covariates.shape[1]))
        if name == TAXA:
            return ColumnGroup(name, np.flatnonzero(widely_held(profiles.taxa, self.design)))
        columns = self._usable_features(1, MAX_COUNTED_FEATURES)
        if not columns.size:
            raise ValueError(
                f"No feature is in {fewest_described(self.design)} of the training subjects, so a "
                "model could only describe single people. Sum the features with `qiime taxa "
                "collapse`, or give more samples."
            )
        if name == "counts":
            return ColumnGroup(name, columns)
        count = source if isinstance(source, int) else source.width
        components = leading_components(profiles.abundances[:, columns], True, count, self.n_jobs)
        # Centring the scores would only shift them, which changes no model's fit.
        return ColumnGroup(name, columns, components.loadings)

    def _usable_features(self, min_prevalence: int, limit: int) -> np.ndarray:
        """The most prevalent of those that a stored model may describe."""
        abundances = self.profiles.abundances
        held = np.flatnonzero(widely_held(abundances, self.design))
        return held[prevalent_features(abundances[:, held], min_prevalence, limit)]
