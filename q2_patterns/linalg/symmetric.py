"""The leading axes of a symmetric matrix that is held in memory."""

import itertools

import numpy as np

from q2_patterns.linalg.spectra import Product, as_axes, centered_product, eigenpairs
from q2_patterns.linalg.symmetric_kernels import add_band
from q2_patterns.runtime.work import blocks, parallel_map

CELLS_PER_TASK = 500_000
# Each band of the triangle gives a vector that one thread must add up.
MOST_BANDS = 32


def centered_axes(
    matrix: np.ndarray, dimensions: int, n_jobs: int | str = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Finds the leading axes of a matrix once its row and column means are removed.

    Parameters
    ----------
    matrix : ndarray
        Symmetric.
    dimensions : int
    n_jobs : int or str

    Returns
    -------
    coordinates, eigenvalues : ndarray
        As from `spectra.leading_axes`.
    """
    pairs = eigenpairs(centered_product(triangle_product(matrix, n_jobs)), len(matrix), dimensions)
    return as_axes(centered_product(product_by_rows(matrix, n_jobs)), *pairs, dimensions)


def product_by_rows(matrix: np.ndarray, n_jobs: int | str = 1) -> Product:
    """Slower than `triangle_product`, but rounds equal rows alike."""
    bands = [matrix[rows] for rows in blocks(len(matrix), CELLS_PER_TASK // len(matrix))]
    # Unlike `@`, `dot` lets other threads run even when its result is short.
    return lambda vector: np.concatenate(parallel_map(lambda b: b.dot(vector), bands, n_jobs))


def triangle_product(matrix: np.ndarray, n_jobs: int | str = 1) -> Product:
    """Reads only the lower half: the memory's speed, which threads share, limits a product.

    Parameters
    ----------
    matrix : ndarray
        Symmetric.
    n_jobs : int or str

    Returns
    -------
    function
        Multiplies the matrix by a vector.
    """
    size = len(matrix)
    count = min(2 ** (matrix.size // (2 * CELLS_PER_TASK)).bit_length(), MOST_BANDS)
    of_equal_area = np.round(size * np.sqrt(np.arange(count + 1) / count)).astype(int)
    bands = list(itertools.pairwise(of_equal_area.tolist()))

    def product(vector: np.ndarray) -> np.ndarray:
        images = np.zeros((count, size))
        tasks = zip(bands, images, strict=True)
        parallel_map(lambda task: add_band(matrix, *task[0], vector, task[1]), tasks, n_jobs)
        return images.sum(axis=0)

    return product
