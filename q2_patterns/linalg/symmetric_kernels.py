"""Compiled products with a symmetric matrix's lower half."""

import numpy as np

from q2_patterns.runtime.kernels import kernel


@kernel(fastmath=True)
def add_band(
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
