"""Compiled products with a symmetric matrix's lower half, and the Lanczos steps that call them."""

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


@kernel
def take_lanczos_steps(
    matrix: np.ndarray,
    basis: np.ndarray,
    first: int,
    last: int,
    diagonal: np.ndarray,
    beside: np.ndarray,
) -> None:
    """Each step replaces a row of `basis`, which held noise, and extends the tridiagonal matrix."""
    size = basis.shape[1]
    for step in range(first, last):
        newest, following, image = basis[step + 1], basis[step + 2], np.zeros(size)
        add_band(matrix, 0, size, newest, image)
        diagonal[step], whole = _dot(newest, image), np.sqrt(_dot(image, image))
        length = _remove_known(image, basis[: step + 2])
        if length > 1e-10 * whole:
            beside[step] = length
        else:  # The products lead nowhere new, so the search goes on from the noise.
            image, length = following, _remove_known(following, basis[: step + 2])
        for k in range(size):
            following[k] = image[k] / max(length, 1e-300)


@kernel
def _remove_known(vector: np.ndarray, known: np.ndarray) -> float:
    """Gives the length that is left. The second pass removes the rounding error of the first."""
    for _ in range(2):
        for row in range(known.shape[0]):
            direction = known[row]
            along = _dot(direction, vector)
            for k in range(vector.size):
                vector[k] -= along * direction[k]
    return np.sqrt(_dot(vector, vector))


@kernel(fastmath=True)
def _dot(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for k in range(one.size):
        total += one[k] * other[k]
    return total
