"""Places new samples on the axes of an ordination, which they do not move.

A copy of a sample lands on it, and a sample lands on the same spot alone or in a batch.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from q2_nonlinear.algorithms.curvilinear import drift_from_the_tree
from q2_nonlinear.algorithms.distances import TILE, Distances, table_distances
from q2_nonlinear.algorithms.settings import TRANSFORMS, Setting
from q2_nonlinear.algorithms.tree import SpanningTree, with_ties
from q2_patterns.data.normalization import Matrix
from q2_patterns.linalg.spectra import Axes
from q2_patterns.runtime.work import blocks, parallel_map

# These centre a sample on its mean over the features, so a further feature would change them.
_CORRELATIONS = ("pearson", "spearman")


def place(
    values: Matrix, new_values: Matrix, setting: Setting, axes: Axes, n_jobs: int | str = 1
) -> np.ndarray:
    """Coordinates of `new_values` in the MCE, PCA or PCoA `axes` of `values`.

    `new_values` has the same columns first, and then any features that only new samples hold.
    """
    size, width = values.shape
    if setting.method == "pca":
        loadings = values.T @ _weights(axes)
        return new_values[:, :width] @ loadings + (axes.coordinates[:1] - values[:1] @ loadings)
    if setting.metric in _CORRELATIONS:
        new_values = new_values[:, :width]
    known = sparse.csr_matrix(values, copy=True)
    known.resize(size, new_values.shape[1])
    distances = table_distances(
        sparse.vstack([known, sparse.csr_matrix(new_values)]), setting.metric
    )
    placer = (
        _on_the_tree(distances, setting, axes)
        if setting.method == "mce"
        else _by_gower(distances, axes)
    )
    bands = [
        slice(size + rows.start, size + rows.stop) for rows in blocks(new_values.shape[0], TILE)
    ]
    return np.vstack(parallel_map(placer, bands, n_jobs, "New samples"))


def _weights(axes: Axes) -> np.ndarray:
    return axes.coordinates / np.where(axes.eigenvalues > 0, axes.eigenvalues, np.inf)


def _by_gower(distances: Distances, axes: Axes) -> Callable[[slice], np.ndarray]:
    """Gower's (1968) formula. Its constant term is whatever puts the first sample back."""
    known, weights = slice(0, len(axes.coordinates)), _weights(axes)

    def projected(rows: slice) -> np.ndarray:
        return -0.5 * distances.from_keys(distances.keys(rows, known)) ** 2 @ weights

    shift = axes.coordinates[:1] - projected(slice(0, 1))
    return lambda rows: projected(rows) + shift


def _on_the_tree(
    distances: Distances, setting: Setting, axes: Axes
) -> Callable[[slice], np.ndarray]:
    """Each new sample hangs as a leaf from its nearest sample of the tree."""
    assert axes.tree is not None
    parents, children = np.ascontiguousarray(axes.tree.T)
    tree = SpanningTree(children, parents, distances.between(children, parents))
    drift = drift_from_the_tree(tree.transformed(setting.transform), setting.centered, axes)

    def hung(rows: slice) -> np.ndarray:
        nearest = with_ties(distances.keys(rows, slice(0, tree.size))).argmin(axis=1)
        lengths = TRANSFORMS[setting.transform](distances.between(np.r_[rows], nearest))
        return axes.coordinates[nearest] + lengths[:, np.newaxis] * drift[nearest]

    return hung
