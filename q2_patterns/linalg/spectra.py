"""Ordination axes from a symmetric matrix that is known only by its products with vectors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import seeded

Product = Callable[[np.ndarray], np.ndarray]

# Up to this many samples, a full decomposition is as quick as Lanczos's.
FEW_SAMPLES = 60
# An eigenvalue this far below the largest is rounding error: a double's precision of 2e-16,
# times the thousands of terms in a sum.
NOISE = 1e-12


@stored
@dataclass(frozen=True)
class Axes:
    coordinates: np.ndarray  # samples x axes
    eigenvalues: np.ndarray  # Each axis's sum of squares.
    proportions: np.ndarray  # Zeros if the method has no such thing.
    tree: np.ndarray | None = None  # Pairs of rows.


def centered_product(product: Product) -> Product:
    """Removes the row and column means of a matrix that is known by its products.

    Parameters
    ----------
    product : function
        Multiplies a symmetric matrix by a vector.

    Returns
    -------
    function
        The same for the centred matrix.
    """

    def apply(vector: np.ndarray) -> np.ndarray:
        image = product(vector - vector.mean())
        return image - image.mean()

    return apply


def leading_axes(
    product: Product, size: int, dimensions: int, by_magnitude: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Finds the leading axes of a symmetric matrix, leaving out those of mere rounding error.

    Parameters
    ----------
    product : function
        Multiplies the matrix by a vector.
    size, dimensions : int
        The matrix's side, and the most axes to find.
    by_magnitude : bool
        Whether negative eigenvalues count too, by their size.

    Returns
    -------
    coordinates : ndarray
        Samples x axes.
    eigenvalues : ndarray
        Their sizes, the largest first.
    """
    pairs = eigenpairs(product, size, dimensions, by_magnitude)
    return as_axes(product, *pairs, dimensions, by_magnitude)


def as_axes(
    product: Product,
    values: np.ndarray,
    vectors: np.ndarray,
    dimensions: int,
    by_magnitude: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """`leading_axes`, from eigenpairs that were found some other way."""
    sizes = np.abs(values) if by_magnitude else values
    chosen = np.argsort(-sizes, kind="stable")[:dimensions]
    chosen = chosen[sizes[chosen] > NOISE * np.abs(values).max()]
    coordinates = np.empty((len(vectors), chosen.size))
    for axis, k in enumerate(chosen):
        # One more product gives equal samples equal coordinates.
        coordinates[:, axis] = product(vectors[:, k].copy()) / np.sqrt(sizes[k])
    return padded(coordinates, dimensions), padded(sizes[chosen], dimensions)


def padded(by_axis: np.ndarray, dimensions: int) -> np.ndarray:
    """Adds zeros up to the two axes that Emperor needs.

    Parameters
    ----------
    by_axis : ndarray
        Its last dimension is the axes.
    dimensions : int
        How many were asked for. One axis is not padded to two.

    Returns
    -------
    ndarray
    """
    missing = max(min(dimensions, 2) - by_axis.shape[-1], 0)
    return np.concatenate([by_axis, np.zeros((*by_axis.shape[:-1], missing))], axis=-1)


def shares(parts: np.ndarray, whole: float) -> np.ndarray:
    """Divides parts by their whole, so that rounding cannot take their sum above 1.

    Parameters
    ----------
    parts : ndarray
    whole : float

    Returns
    -------
    ndarray
        Zeros if the whole is zero.
    """
    return parts / (max(whole, parts.sum()) or 1)


def require_room_for_axes(needed: float, count: int) -> None:
    require_memory(
        needed,
        f"Finding {count:,} axes",
        "Lower `number_of_dimensions` (in PC-corr, `component` and `scan_components`).",
    )


def eigenpairs(
    product: Product, size: int, count: int, by_magnitude: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """At least the `count` leading eigenvalues and their vectors, in no order."""
    require_room_for_axes(48 * size * min(size, 3 * count), count)
    if size <= max(FEW_SAMPLES, 3 * count):
        return np.linalg.eigh(np.array([product(unit) for unit in np.eye(size)]))
    start = seeded(0, "lanczos").normal(size=size)
    # ARPACK's test of convergence has an absolute floor, so it is given a matrix of scale 1.
    scale = np.abs(product(start)).max()
    if scale == 0:
        return np.zeros(1), np.zeros((size, 1))
    operator = LinearOperator((size, size), lambda x: product(x.ravel()) / scale, dtype=np.float64)
    values, vectors = eigsh(operator, count, which="LM" if by_magnitude else "LA", v0=start)
    return values * scale, vectors
