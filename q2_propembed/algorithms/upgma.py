"""Average linkage (UPGMA) in one copy of the distances.

It is ours because SciPy's holds two copies, which is 5.7 GB for 26,726 features.
"""

import numpy as np

from q2_patterns.runtime.kernels import kernel
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks, parallel_map, progress


def average_linkage(vectors: np.ndarray, n_jobs: int | str = 1) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of nodes that merge, children before parents, and their Euclidean distances.

    Rows are the nodes 0 to n - 1, and merge i makes the node n + i.
    """
    n = len(vectors)
    require_memory(4 * n * n, f"A tree of {n:,} features", "Lower `max_tips`.")
    # The distance between i and j > i is at offsets[i] + j.
    rows = np.arange(n)
    offsets = rows * (2 * n - rows - 3) // 2 - 1
    distances = np.empty(n * (n - 1) // 2)
    centered = vectors - vectors.mean(axis=0)
    squares = (centered**2).sum(axis=1)

    def fill(block: slice) -> None:
        products = centered[block] @ centered[block.start :].T
        _store_distances(products, squares, block.start, offsets, distances)

    parallel_map(fill, blocks(n, 128), n_jobs, "Distances between features")
    children, merged_at = np.empty((n - 1, 2), dtype=np.int64), np.empty(n - 1)
    state = (distances, offsets, rows.copy(), rows.copy(), np.ones(n), children, merged_at)
    for merges in progress(blocks(n - 1, 500), "Building the property tree"):
        _merge(merges.start, merges.stop, *state)
    return children, merged_at


@kernel
def _store_distances(
    products: np.ndarray, squares: np.ndarray, first: int, offsets: np.ndarray, out: np.ndarray
) -> None:
    for i in range(first, first + len(products)):
        for j in range(i + 1, len(squares)):
            square = squares[i] + squares[j] - 2 * products[i - first, j - first]
            out[offsets[i] + j] = np.sqrt(max(square, 0.0))


@kernel
def _merge(
    first: int,
    last: int,
    distances: np.ndarray,
    offsets: np.ndarray,
    active: np.ndarray,
    nodes: np.ndarray,
    sizes: np.ndarray,
    children: np.ndarray,
    merged_at: np.ndarray,
) -> None:
    """Follows a chain of nearest neighbours until two are each other's, and merges those."""
    n = len(offsets)
    chain = np.empty(n, dtype=np.int64)
    length = 0
    for merge in range(first, last):
        count = n - merge
        if length == 0:
            chain[0] = active[0]
            length = 1
        while True:
            x = chain[length - 1]
            y, least = -1, np.inf
            if length > 1:  # The way back wins ties, so that the chain cannot circle.
                y = chain[length - 2]
                least = distances[offsets[min(x, y)] + max(x, y)]
            for place in range(count):
                other = active[place]
                if other != x:
                    distance = distances[offsets[min(x, other)] + max(x, other)]
                    if distance < least:
                        y, least = other, distance
            if length > 1 and y == chain[length - 2]:
                break
            chain[length] = y
            length += 1
        length -= 2
        x, y = min(x, y), max(x, y)
        children[merge, 0], children[merge, 1], merged_at[merge] = nodes[x], nodes[y], least
        share = sizes[y] / (sizes[x] + sizes[y])
        kept = 0
        for place in range(count):
            other = active[place]
            if other == y:
                continue
            active[kept] = other
            kept += 1
            if other != x:
                cell = offsets[min(x, other)] + max(x, other)
                from_y = distances[offsets[min(y, other)] + max(y, other)]
                distances[cell] += share * (from_y - distances[cell])
        nodes[x] = n + merge
        sizes[x] += sizes[y]
