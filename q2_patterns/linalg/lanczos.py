"""Leading axes for checks that decompose many matrices, a thread to each.

SciPy's ARPACK takes one matrix at a time, whatever the threads. This is Lanczos's method, with
every new direction made orthogonal to all before it.
"""

import numpy as np
from scipy.linalg import eigh_tridiagonal

from q2_patterns.linalg.spectra import as_axes, centered_product
from q2_patterns.linalg.symmetric import product_by_rows
from q2_patterns.linalg.symmetric_kernels import take_lanczos_steps
from q2_patterns.runtime.work import blocks, progress, seeded

# Of the residuals, over the largest eigenvalue. Eigenvalues are off by about its square.
TOLERANCE = 1e-8
# Equal eigenvalues turn up one after another, so even an exact answer may be incomplete at first.
FEWEST_STEPS = 20
STEPS_PER_CALL = 5


def quick_centered_axes(matrix: np.ndarray, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """`symmetric.centered_axes`, with coordinates to about six digits."""
    size, rng = len(matrix), seeded(0, "lanczos")
    start = rng.normal(size=size)
    if size < 2:
        return as_axes(matrix.dot, np.zeros(1), np.zeros((size, 1)), dimensions)
    # Staying orthogonal to the constant vector is what centres the matrix.
    basis = np.array([np.ones(size), start - start.mean()])
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    diagonal, beside = np.zeros(size - 1), np.zeros(size - 1)
    for steps in progress(blocks(size - 1, STEPS_PER_CALL)):
        if len(basis) < steps.stop + 2:
            basis = np.vstack([basis, rng.random((len(basis) + FEWEST_STEPS, size)) - 0.5])
        done = steps.stop
        take_lanczos_steps(matrix, basis, steps.start, done, diagonal, beside)
        if done >= min(max(FEWEST_STEPS, 2 * dimensions), size - 1):
            values, mixes = eigh_tridiagonal(diagonal[:done], beside[: done - 1])
            values, mixes = values[-dimensions:], mixes[:, -dimensions:]
            if np.abs(beside[done - 1] * mixes[-1]).max() <= TOLERANCE * abs(values[-1]):
                break
    vectors = basis[1 : done + 1].T.dot(mixes)
    return as_axes(centered_product(product_by_rows(matrix)), values, vectors, dimensions)
