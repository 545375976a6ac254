"""The columns that a model is fitted on, each group of them learned from training samples."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from q2_patterns.results.stored import stored
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import seeded, task_seed
from q2_propembed.algorithms.profiles import SUMMARIES, Profiles
from q2_propembed.algorithms.vocabulary import (
    FEWEST_FEATURES,
    TrainedVectors,
    prevalent_features,
    train_vectors,
)

# Counts and PCA are dense, and an embedding is learned again in each fold, so each is limited to
# the most prevalent features.
MAX_COUNTED_FEATURES = 10_000
MAX_LEARNED_FEATURES = 2_000

# The groups of columns in each representation that users can ask for.
REPRESENTATIONS = {
    "embedding": ("embedding",),
    "embedding-and-counts": ("embedding", "counts"),
    "embedding-and-richness": ("embedding", "common richness"),
    "embedding-counts-and-richness": ("embedding", "counts", "common richness"),
    "counts": ("counts",),
    "pca": ("PCA",),
}
COVARIATES = "covariates"
RANDOM = "random embedding"


@stored
@dataclass(frozen=True)
class ColumnGroup:
    """Some columns of the profiles, multiplied by `vectors` if there are any."""

    name: str
    columns: np.ndarray
    vectors: np.ndarray | None = None

    @property
    def width(self) -> int:
        return self.columns.size if self.vectors is None else self.vectors.shape[1]

    @property
    def reads_features(self) -> bool:
        return self.name not in (*SUMMARIES, COVARIATES)

    def values(self, profiles: Profiles) -> np.ndarray:
        if not self.reads_features:
            source = profiles.covariates if self.name == COVARIATES else profiles.summaries
            return source[:, self.columns]
        abundances = profiles.abundances[:, self.columns]
        if self.vectors is None:
            return dense(abundances.astype(np.float32), copies=6)
        return abundances @ self.vectors


def learn_embedding(
    profiles: Profiles, dimensions: int, random_state: int, n_jobs: int | str = 1
) -> TrainedVectors:
    """An embedding from these samples alone, with a lower bar for features when they are few."""
    abundances = profiles.abundances
    min_prevalence = int(np.clip(abundances.shape[0] // 10, 2, 10))
    columns = prevalent_features(abundances, min_prevalence, MAX_LEARNED_FEATURES)
    if columns.size < FEWEST_FEATURES:
        raise ValueError(
            f"Learning an embedding needs {FEWEST_FEATURES} features that are each in at least "
            f"{min_prevalence} training samples, and there are {counted(columns.size, 'feature')}. "
            "Give an `embedding`, or a table with more samples and features."
        )
    return train_vectors(
        abundances, columns, dimensions, "harmonic", n_jobs, random_state=random_state
    )


def fit_group(
    name: str, profiles: Profiles, embedding: ColumnGroup, random_state: int
) -> ColumnGroup:
    """PCA and the random embedding get as many dimensions as `embedding` has."""
    if name == "embedding":
        return embedding
    if name == RANDOM:
        shape = embedding.columns.size, embedding.width
        return ColumnGroup(name, embedding.columns, seeded(random_state, name).normal(size=shape))
    if name in SUMMARIES:
        return ColumnGroup(name, np.array([SUMMARIES.index(name)]))
    if name == COVARIATES:
        return ColumnGroup(name, np.arange(profiles.covariates.shape[1]))
    return counts_or_pca(name, profiles, embedding.width, random_state)


def counts_or_pca(name: str, profiles: Profiles, dimensions: int, random_state: int) -> ColumnGroup:
    """On the features that are in at least two samples, if any are."""
    shared = min(2, profiles.abundances.getnnz(axis=0).max())
    counts = ColumnGroup(
        name, prevalent_features(profiles.abundances, shared, MAX_COUNTED_FEATURES)
    )
    if name == "counts":
        return counts
    values = counts.values(profiles)
    components = max(1, min(dimensions, len(values) - 1, counts.width))
    pca = PCA(components, svd_solver="randomized", random_state=task_seed(random_state, name))
    # Centring the scores would only shift them, which changes neither a forest nor a linear fit.
    return ColumnGroup(name, counts.columns, pca.fit(values).components_.T.astype(np.float64))
