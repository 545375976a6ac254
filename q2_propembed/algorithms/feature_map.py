"""Two-dimensional maps of features by the cosine distance between their vectors."""

from dataclasses import dataclass

import numpy as np

from q2_patterns.linalg.ordination import orient
from q2_patterns.linalg.spectra import centered_product, leading_axes, shares
from q2_patterns.runtime.work import seeded, single_blas_thread
from q2_propembed.algorithms.vectors import unit_rows

PCOA_FEATURES = 1500
TSNE_FEATURES = 5000
FEWEST_FEATURES = 5


@dataclass(frozen=True)
class FeatureMap:
    method: str
    rows: np.ndarray  # The features that were drawn.
    coordinates: np.ndarray
    proportions: np.ndarray | None = None


@single_blas_thread
def feature_maps(
    vectors: np.ndarray, random_state: int = 0, n_jobs: int | str = 1
) -> list[FeatureMap]:
    """A PCoA and a t-SNE, each of a seeded sample of the features if there are many."""
    drawn = seeded(random_state, "map").permutation(len(vectors))
    units = unit_rows(vectors)
    return [
        _pcoa(units, np.sort(drawn[:PCOA_FEATURES])),
        _tsne(units, np.sort(drawn[:TSNE_FEATURES]), random_state, n_jobs),
    ]


def _pcoa(units: np.ndarray, rows: np.ndarray) -> FeatureMap:
    halves = -0.5 * (1 - units[rows] @ units[rows].T) ** 2
    coordinates, eigenvalues = leading_axes(centered_product(halves.dot), rows.size, 3)
    total = halves.trace() - halves.sum() / rows.size
    return FeatureMap("PCoA", rows, orient(coordinates), shares(eigenvalues, total))


def _tsne(units: np.ndarray, rows: np.ndarray, random_state: int, n_jobs: int | str) -> FeatureMap:
    from q2_patterns.linalg.tsne import tsne

    return FeatureMap("t-SNE", rows, tsne(units[rows], seeded(random_state, "t-SNE"), n_jobs))
