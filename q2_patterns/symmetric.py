"""The leading axes of a symmetric matrix that is held in memory."""

import itertools

import numpy as np

from q2_patterns.kernels import kernel
from q2_patterns.spectra import Product, centered_product, leading_axes
from q2_patterns.work import blocks, parallel_map

CELLS_PER_TASK = 500_000
# Each band of the triangle gives a vector that one thread must add up.
MOST_BANDS = 32


def centered_axes(
    matrix: np.ndarray, dimensions: int, n_jobs: int | str = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates and eigenvalues of `matrix` once its row and column means are removed."""
    by_rows = centered_product(_product_by_rows(matrix, n_jobs))
    by_triangle = centered_product(triangle_product(matrix, n_jobs))
    return leading_axes(by_rows, len(matrix), dimensions, quick_product=by_triangle)


def _product_by_rows(matrix: np.ndarray, n_jobs: int | str) -> Product:
    bands = [matrix[rows] for rows in blocks(len(matrix), CELLS_PER_TASK // len(matrix))]
    # Unlike `@`, `dot` lets other threads run even when its result is short.
    return lambda vector: np.concatenate(parallel_map(lambda b: b.dot(vector), bands, n_jobs))


def triangle_product(matrix: np.ndarray, n_jobs: int | str = 1) -> Product:
    """Reads only the lower half: the memory's speed, which threads share, limits a product."""
    size = len(matrix)
    count = min(2 ** (matrix.size // (2 * CELLS_PER_TASK)).bit_length(), MOST_BANDS)
    of_equal_area = np.round(size * np.sqrt(np.arange(count + 1) / count)).astype(int)
    bands = list(itertools.pairwise(of_equal_area.tolist()))

    def product(vector: np.ndarray) -> np.ndarray:
        images = np.zeros((count, size))
        tasks = zip(bands, images, strict=True)
        parallel_map(lambda task: _add_band(matrix, *task[0], vector, task[1]), tasks, n_jobs)
        return images.sum(axis=0)

    return product


@kernel(fastmath=True)
def _add_band(
    matrix: np.ndarray, first: int, last: int, vector: np.ndarray, image: np.ndarray
) -> None:
    """Adds what some rows up to the diagonal, and their mirror image, give to the product."""
    for top in range(first, last, 4):
        shared = top if top + 4 <= last else 0
        if shared:
            _add_four_rows(matrix, top, vector, image)
        for row in range(top, min(top + 4, last)):
            total = matrix[row, row] * vector[row]
            for k in range(shared, row):
                total += matrix[row, k] * vector[k]
                image[k] += matrix[row, k] * vector[row]
            image[row] += total


@kernel(fastmath=True)
def _add_four_rows(matrix: np.ndarray, top: int, vector: np.ndarray, image: np.ndarray) -> None:
    """Up to column `top`. Four rows at a time keep more of the memory's channels busy."""
    a, b, c, d = matrix[top], matrix[top + 1], matrix[top + 2], matrix[top + 3]
    at_a, at_b, at_c, at_d = vector[top], vector[top + 1], vector[top + 2], vector[top + 3]
    to_a = to_b = to_c = to_d = 0.0
    for k in range(top):
        to_a += a[k] * vector[k]
        to_b += b[k] * vector[k]
        to_c += c[k] * vector[k]
        to_d += d[k] * vector[k]
        image[k] += a[k] * at_a + b[k] * at_b + c[k] * at_c + d[k] * at_d
    image[top], image[top + 1], image[top + 2], image[top + 3] = to_a, to_b, to_c, to_d
