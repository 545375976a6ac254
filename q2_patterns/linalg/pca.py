"""Principal component analysis of a table, which stays sparse if it is."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse

from q2_patterns.linalg.ordination import axis_signs
from q2_patterns.linalg.spectra import NOISE, eigenpairs, require_room_for_axes
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.work import blocks, parallel_map

Matrix: TypeAlias = np.ndarray | sparse.csr_matrix

# Past this many samples and features, Lanczos iteration beats forming the Gram matrix.
LARGEST_GRAM, GRAM_PER_COMPONENT = 600, 15
VALUES_PER_TASK = 1_000_000


@dataclass(frozen=True)
class Components:
    loadings: np.ndarray  # features x components, of unit length
    scores: np.ndarray  # samples x components
    explained: np.ndarray  # Shares of the total sum of squares.
    means: np.ndarray  # What was subtracted from each feature: zeros if nothing was.

    def place(self, values: Matrix) -> np.ndarray:
        """The scores of any samples on these components, which they do not move.

        Parameters
        ----------
        values
            Samples x features.

        Returns
        -------
        np.ndarray
            Samples x components.
        """
        return values @ self.loadings - self.means @ self.loadings


def leading_components(
    values: Matrix, centered: bool, count: int, n_jobs: int | str = 1
) -> Components:
    """The first `count` components, or all that the table has if those are fewer.

    Features are not scaled. Each component is turned so that its most extreme score is positive.

    Parameters
    ----------
    values : ndarray or csr_matrix
        Samples x features.
    centered : bool
        Whether each feature's mean is subtracted.
    count : int
    n_jobs : int or str

    Returns
    -------
    Components
    """
    side = min(values.shape)
    count = min(count, side)
    means = np.asarray(values.mean(axis=0, dtype=np.float64)).ravel() * centered
    if side > max(LARGEST_GRAM, GRAM_PER_COMPONENT * count):
        loadings = _by_lanczos(values, means, count, n_jobs)
    else:
        loadings = _by_gram(values, means, count, n_jobs)
    scores = values @ loadings - means @ loadings
    squares, signs = (scores**2).sum(axis=0), axis_signs(scores)
    # Centring equal rows leaves only the rounding error of their mean.
    real = np.abs(scores).max(axis=0) > NOISE * np.linalg.norm(means)
    explained = squares[real] / _sum_of_squares(values, means)
    return Components((loadings * signs)[:, real], (scores * signs)[:, real], explained, means)


def _by_gram(values: Matrix, means: np.ndarray, count: int, n_jobs: int | str) -> np.ndarray:
    side, wide = min(values.shape), values.shape[0] <= values.shape[1]
    pieces = blocks(max(values.shape), max(VALUES_PER_TASK // side, side))
    require_room_for_axes(8 * side**2 * (len(pieces) + 4), count)
    if wide and sparse.issparse(values):
        values = sparse.csc_matrix(values)

    def product(piece: slice) -> np.ndarray:
        block = dense(values[:, piece]) - means[piece] if wide else (dense(values[piece]) - means).T
        return block @ block.T

    gram = sum(parallel_map(product, pieces, n_jobs, "Principal components"))
    vectors = _largest_first(*linalg.eigh(gram, subset_by_index=(side - count, side - 1)))
    if not wide:
        return vectors
    loadings = values.T @ vectors - np.outer(means, vectors.sum(axis=0))
    lengths = np.linalg.norm(loadings, axis=0)
    return loadings[:, lengths > 0] / lengths[lengths > 0]


def _by_lanczos(values: Matrix, means: np.ndarray, count: int, n_jobs: int | str) -> np.ndarray:
    n_samples, n_features = values.shape
    parts = [values[rows] for rows in blocks(n_samples, VALUES_PER_TASK * n_samples // values.size)]

    def gram_times(vector: np.ndarray) -> np.ndarray:
        def through(part: Matrix) -> np.ndarray:
            scores = part @ vector - means @ vector
            return part.T @ scores - means * scores.sum()

        return np.sum(parallel_map(through, parts, n_jobs), axis=0)

    return _largest_first(*eigenpairs(gram_times, n_features, count))[:, :count]


def _largest_first(eigenvalues: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    order = np.argsort(-eigenvalues, kind="stable")
    return vectors[:, order[eigenvalues[order] > NOISE * eigenvalues.max()]]


def _sum_of_squares(values: Matrix, means: np.ndarray) -> float:
    if isinstance(values, np.ndarray):
        return float(((values - means) ** 2).sum())
    zeros = values.shape[0] - values.getnnz(axis=0)
    return float(((values.data - means[values.indices]) ** 2).sum() + zeros @ means**2)
