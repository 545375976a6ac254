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
# An eigenvalue this far below the largest is rounding error.
NOISE = 1e-12


@stored
@dataclass(frozen=True)
class Axes:
    coordinates: np.ndarray  # samples x axes
    eigenvalues: np.ndarray  # Each axis's sum of squares.
    proportions: np.ndarray  # Zeros if the method has no such thing.
    tree: np.ndarray | None = None  # Pairs of rows.


def centered_product(product: Product) -> Product:
    """The product with the matrix whose row and column means are removed."""

    def apply(vector: np.ndarray) -> np.ndarray:
        image = product(vector - vector.mean())
        return image - image.mean()

    return apply


def leading_axes(
    product: Product, size: int, dimensions: int, by_magnitude: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates and eigenvalues of the largest positive eigenvalues, or the largest of any sign.

    Axes that are only rounding error are left out.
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
    """With zeros up to two axes, which Emperor needs, if so many were asked for."""
    missing = max(min(dimensions, 2) - by_axis.shape[-1], 0)
    return np.concatenate([by_axis, np.zeros((*by_axis.shape[:-1], missing))], axis=-1)


def shares(parts: np.ndarray, whole: float) -> np.ndarray:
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
