"""t-SNE (van der Maaten and Hinton 2008) of unit vectors, in two dimensions.

It is ours because, up to some thousands of points, summing the repulsion of every pair is quicker
than scikit-learn's tree, and unlike that it gives one result on any number of threads.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr, softmax

from q2_patterns.runtime.kernels import kernel
from q2_patterns.runtime.work import blocks, parallel_map, progress

# The usual settings, as in scikit-learn's TSNE, but for its 1,000 steps.
PERPLEXITY = 30
EXAGGERATION, EXAGGERATED_STEPS, STEPS = 12, 250, 750
# This only shares out the work, and changes no result.
PAIRS_PER_TASK = 2_000_000


def affinities(units: np.ndarray, n_jobs: int | str = 1) -> sparse.csr_matrix:
    """Joint probabilities of near neighbours by cosine distance, which sum to 1.

    Parameters
    ----------
    units
        Rows of unit length.
    n_jobs
        The number of threads.

    Returns
    -------
    sparse.csr_matrix
    """
    size = len(units)
    perplexity = min(PERPLEXITY, (size - 1) / 3)
    count = round(3 * perplexity)

    def conditional(rows: slice) -> sparse.csr_matrix:
        squares = (1 - units[rows] @ units.T) ** 2
        np.fill_diagonal(squares[:, rows], np.inf)
        nearest = squares.argpartition(count - 1, axis=1)[:, :count]
        shares = _with_perplexity(np.take_along_axis(squares, nearest, 1), perplexity)
        starts = count * np.arange(len(nearest) + 1)
        return sparse.csr_matrix((shares.ravel(), nearest.ravel(), starts), squares.shape)

    one_way = sparse.vstack(parallel_map(conditional, blocks(size, 256), n_jobs), "csr")
    return (one_way + one_way.T) / (2 * size)


def _with_perplexity(squares: np.ndarray, perplexity: float) -> np.ndarray:
    """Bisects the logarithm of each row's precision."""
    log_precision = np.full((len(squares), 1), 16.0)
    for halving in range(20):
        shares = softmax(-squares * np.exp(log_precision), axis=1)
        too_even = entr(shares).sum(axis=1, keepdims=True) > np.log(perplexity)
        log_precision += np.where(too_even, 16, -16) / 2**halving
    return shares


def tsne(units: np.ndarray, rng: np.random.Generator, n_jobs: int | str = 1) -> np.ndarray:
    """Maps vectors to a plane, keeping neighbours by cosine distance together.

    Parameters
    ----------
    units : ndarray
        Points x dimensions, each row of length 1.
    rng : numpy.random.Generator
        Draws the starting positions.
    n_jobs : int or str

    Returns
    -------
    ndarray
        Points x 2.
    """
    size, joint = len(units), affinities(units, n_jobs)
    links = joint.indptr.astype(np.int64), joint.indices.astype(np.uint32), joint.data
    points = rng.normal(0, 1e-4, (2, size)).astype(np.float32)
    forces = np.empty((5, size))
    tasks = blocks(size, PAIRS_PER_TASK // size)
    move, gains, rate = np.zeros((2, size)), np.ones((2, size)), max(size / EXAGGERATION, 200)
    for step in progress(range(STEPS), "Mapping features"):
        parallel_map(
            lambda rows: _forces(points, *links, rows.start, rows.stop, forces), tasks, n_jobs
        )
        pull, momentum = (EXAGGERATION, 0.5) if step < EXAGGERATED_STEPS else (1, 0.8)
        gradient = pull * forces[:2] - forces[2:4] / forces[4].sum()
        gains = np.maximum(np.where(move * gradient < 0, gains + 0.2, gains * 0.8), 0.01)
        move = momentum * move - rate * gains * gradient
        points[:] += move
    return points.T.astype(np.float64)


@kernel(fastmath=True)
def _forces(
    points: np.ndarray,
    starts: np.ndarray,
    neighbors: np.ndarray,
    joint: np.ndarray,
    first: int,
    last: int,
    forces: np.ndarray,
) -> None:
    """For some points: attraction in x and y, repulsion in x and y, and their sum of kernels."""
    xs, ys = points[0], points[1]
    for point in range(first, last):
        x, y, pull_x, pull_y = xs[point], ys[point], 0.0, 0.0
        for link in range(starts[point], starts[point + 1]):
            dx, dy = x - xs[neighbors[link]], y - ys[neighbors[link]]
            weight = joint[link] / (1 + dx * dx + dy * dy)
            pull_x, pull_y = pull_x + weight * dx, pull_y + weight * dy
        forces[0, point], forces[1, point] = pull_x, pull_y
        forces[2, point], forces[3, point], forces[4, point] = _repulsion(x, y, xs, ys)


@kernel(fastmath=True)
def _repulsion(x: float, y: float, xs: np.ndarray, ys: np.ndarray) -> tuple[Any, Any, Any]:
    one = np.float32(1)
    push_x = push_y = total = np.float32(0)
    for other in range(xs.size):
        dx, dy = x - xs[other], y - ys[other]
        near = one / (one + dx * dx + dy * dy)
        push_x += near * near * dx
        push_y += near * near * dy
        total += near
    return push_x, push_y, total - one
