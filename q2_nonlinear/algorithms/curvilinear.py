"""Minimum curvilinear distances, which are path lengths in the spanning tree, and their embedding.

The kernel K holds those lengths. Its products with a vector take one walk up the tree and one
down, so the embedding never forms it.
"""

import numpy as np

from q2_nonlinear.algorithms.distances import require_square
from q2_nonlinear.algorithms.tree import SpanningTree
from q2_patterns.linalg.spectra import Axes, centered_product, leading_axes, shares
from q2_patterns.runtime.kernels import kernel
from q2_patterns.runtime.work import blocks


def path_lengths(tree: SpanningTree, rows: slice) -> np.ndarray:
    """Some rows of K."""
    paths = np.empty((rows.stop - rows.start, tree.size))
    _fill_paths(tree.children, tree.parents, tree.lengths, rows.start, paths)
    return paths


def curvilinear_distances(tree: SpanningTree) -> np.ndarray:
    require_square(tree.size, 1, "The matrix of curvilinear distances")
    paths = np.empty((tree.size, tree.size))
    for rows in blocks(tree.size, 256):
        paths[rows] = path_lengths(tree, rows)
    return paths


def curvilinear_embedding(tree: SpanningTree, centered: bool, dimensions: int) -> Axes:
    """ncMCE decomposes K, and MCE the doubly centred -K^2 / 2 (squared entry by entry).

    Proportions are shares of that matrix's sum of squares.
    """
    edges, size = (tree.children, tree.parents, tree.lengths), tree.size
    row_squares = _path_products(*edges, np.ones(size))[1]
    if centered:
        product = centered_product(lambda vector: -0.5 * _path_products(*edges, vector)[1])
        means = 2 * (row_squares @ row_squares) / size - (row_squares.sum() / size) ** 2
        total = (_sum_of_fourth_powers(*edges) - means) / 4
    else:
        product, total = (lambda vector: _path_products(*edges, vector)[0]), row_squares.sum()
    coordinates, eigenvalues = leading_axes(product, size, dimensions, by_magnitude=True)
    return Axes(coordinates, eigenvalues, shares(eigenvalues**2, total), tree.edges)


def drift_from_the_tree(tree: SpanningTree, centered: bool, axes: Axes) -> np.ndarray:
    """How far a new leaf on each sample (rows) lies from it on each axis, per unit of its edge.

    This is Nyström's formula for a sample whose every path is that much longer. It divides by
    the eigenvalue with its sign, which is negative for all of ncMCE's axes but the first.
    """
    drift = np.zeros_like(axes.coordinates)
    for axis in np.flatnonzero(axes.eigenvalues):
        along = np.ascontiguousarray(axes.coordinates[:, axis])
        plain, squared = _path_products(tree.children, tree.parents, tree.lengths, along)
        eigenvalue = along @ (-0.5 * squared if centered else plain) / (along @ along)
        drift[:, axis] = (-plain if centered else along.sum()) / eigenvalue
    return drift


@kernel
def _fill_paths(
    children: np.ndarray, parents: np.ndarray, lengths: np.ndarray, first: int, paths: np.ndarray
) -> None:
    """A path climbs from each end to where their ways to the root meet: the same sum both ways."""
    size = children.size + 1
    depth, parent_of, meeting = np.zeros(size), np.zeros(size, np.int64), np.zeros(size)
    for edge in range(children.size):
        depth[children[edge]] = depth[parents[edge]] + lengths[edge]
        parent_of[children[edge]] = parents[edge]
    for row in range(paths.shape[0]):
        node = first + row
        for other in range(size):
            meeting[other] = 0
        while node:
            meeting[node], node = depth[node], parent_of[node]
        for edge in range(children.size):
            meeting[children[edge]] = max(meeting[children[edge]], meeting[parents[edge]])
        own = depth[first + row]
        for other in range(size):
            paths[row, other] = (own - meeting[other]) + (depth[other] - meeting[other])


@kernel
def _path_products(
    children: np.ndarray, parents: np.ndarray, lengths: np.ndarray, vector: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """K times the vector, and the entrywise square of K times the vector."""
    # On the way up, all three sum over a node's subtree alone.
    mass, plain, squared = vector.copy(), np.zeros(vector.size), np.zeros(vector.size)
    for edge in range(children.size - 1, -1, -1):
        child, parent, length = children[edge], parents[edge], lengths[edge]
        mass[parent] += mass[child]
        plain[parent] += plain[child] + length * mass[child]
        squared[parent] += squared[child] + length * (2 * plain[child] + length * mass[child])
    # A step down brings the subtree nearer by the edge's length, and takes all else further.
    for edge in range(children.size):
        child, parent, length = children[edge], parents[edge], lengths[edge]
        below = plain[child] + length * mass[child]
        plain[child] = plain[parent] + length * (mass[0] - 2 * mass[child])
        squared[child] = squared[parent] + length * (
            length * mass[0] + 2 * (plain[parent] - 2 * below)
        )
    return plain, squared


@kernel
def _sum_of_fourth_powers(children: np.ndarray, parents: np.ndarray, lengths: np.ndarray) -> float:
    # moments[node, k] sums the k-th powers of the paths from a node into its subtree so far.
    moments = np.zeros((children.size + 1, 5))
    for node in range(children.size + 1):
        moments[node, 0] = 1
    total = 0.0
    for edge in range(children.size - 1, -1, -1):
        below, above = moments[children[edge]], moments[parents[edge]]
        for lowest in range(4):  # Pascal's triangle lengthens every path by the edge.
            for k in range(4, lowest, -1):
                below[k] += lengths[edge] * below[k - 1]
        for k, binomial in enumerate((1, 4, 6, 4, 1)):
            total += 2 * binomial * below[k] * above[4 - k]
        for k in range(5):
            above[k] += below[k]
    return total
