"""Two-dimensional maps of features by the cosine distance between their vectors."""

from dataclasses import dataclass

import numpy as np

from q2_patterns.linalg.ordination import orient
from q2_patterns.runtime.work import parallel_map, seeded, single_blas_thread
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
    return parallel_map(
        lambda draw: draw(),
        [
            lambda: _pcoa(units, np.sort(drawn[:PCOA_FEATURES])),
            lambda: _tsne(units, np.sort(drawn[:TSNE_FEATURES]), random_state),
        ],
        n_jobs,
        "Mapping features",
    )


def _pcoa(units: np.ndarray, rows: np.ndarray) -> FeatureMap:
    gram = -0.5 * (1 - units[rows] @ units[rows].T) ** 2
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    values, axes = np.linalg.eigh(gram)
    values = values[::-1].clip(0)
    coordinates = orient(axes[:, ::-1][:, :3]) * np.sqrt(values[:3])
    return FeatureMap("PCoA", rows, coordinates, values[:3] / (values.sum() or 1))


def _tsne(units: np.ndarray, rows: np.ndarray, random_state: int) -> FeatureMap:
    from q2_patterns.linalg.tsne import tsne

    return FeatureMap("t-SNE", rows, tsne(units[rows], seeded(random_state, "t-SNE")))
