"""The minimum spanning tree of the samples."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from q2_nonlinear.algorithms.distances import Distances
from q2_nonlinear.algorithms.settings import TRANSFORMS
from q2_patterns.runtime.kernels import kernel
from q2_patterns.runtime.work import parallel_map

# Distances that agree to 35 bits are tied, so that rounding error does not choose the tree.
_DROPPED_BITS = 17


@dataclass(frozen=True)
class SpanningTree:
    """Rooted at sample 0. Edge k joins `children[k]` to `parents[k]`, which comes before it."""

    children: np.ndarray
    parents: np.ndarray
    lengths: np.ndarray

    @property
    def size(self) -> int:
        return self.children.size + 1

    @property
    def edges(self) -> np.ndarray:
        return np.column_stack([self.parents, self.children])

    def depth_first(self) -> np.ndarray:
        """The samples, with every branch in one run."""
        links = (np.ones(self.children.size), (self.parents, self.children))
        return csgraph.depth_first_order(sparse.csr_matrix(links, (self.size, self.size)), 0)[0]

    def transformed(self, transform: str) -> "SpanningTree":
        return replace(self, lengths=TRANSFORMS[transform](self.lengths))


def with_ties(keys: np.ndarray) -> np.ndarray:
    """Rounds `keys` in place, so that those which differ by rounding error are equal."""
    bits = keys.view(np.int64)
    bits += 1 << (_DROPPED_BITS - 1)
    bits &= -1 << _DROPPED_BITS
    return keys


def spanning_tree(distances: Distances, n_jobs: int | str = 1) -> SpanningTree:
    """Among tied edges, those between earlier samples win.

    An edge that is not in its own tile's tree is not in the whole one. So each tile is computed
    once, reduced to its tree, and forgotten.
    """
    size = distances.size

    def candidates(tile: tuple[slice, slice]) -> tuple[np.ndarray, np.ndarray]:
        keys = with_ties(distances.keys(*tile))
        samples = np.r_[tile[0], tile[1]]
        return _bipartite_tree(keys, np.ascontiguousarray(keys.T), samples, size)

    found = parallel_map(candidates, distances.tiles(), n_jobs, "Spanning tree")
    pairs, keys = (np.concatenate(part) for part in zip(*found, strict=True))
    pairs, first = np.unique(pairs, return_index=True)
    pairs = pairs[np.argsort(keys[first], kind="stable")]
    # Ranks stand in for lengths, since SciPy reads a length of 0 as no edge.
    graph = sparse.csr_matrix((np.arange(1.0, pairs.size + 1), divmod(pairs, size)), (size, size))
    tree = csgraph.minimum_spanning_tree(graph, overwrite=True)
    order, parents = csgraph.breadth_first_order(tree, 0, directed=False)
    children, parents = order[1:].astype(np.int64), parents[order[1:]].astype(np.int64)
    return SpanningTree(children, parents, distances.between(children, parents))


@kernel
def _bipartite_tree(
    keys: np.ndarray, transposed: np.ndarray, samples: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Prim's algorithm on a tile's rows and columns: its edges, as low * size + high, and keys."""
    n_rows, n_nodes = keys.shape[0], samples.size
    nearest = np.full(n_nodes, np.inf)  # Infinite again once the node has joined.
    to_beat = np.full(n_nodes, np.inf)  # The same, but negative once it has joined.
    pair_of = np.zeros(n_nodes, np.int64)
    pairs, pair_keys = np.zeros(n_nodes - 1, np.int64), np.zeros(n_nodes - 1)
    node = 0
    for step in range(n_nodes - 1):
        nearest[node], to_beat[node] = np.inf, -1.0
        row, start = (keys[node], n_rows) if node < n_rows else (transposed[node - n_rows], 0)
        bounds = to_beat[start:]
        for place in range(row.size):
            if row[place] <= bounds[place]:
                other = start + place
                one, two = samples[node], samples[other]
                pair = min(one, two) * size + max(one, two)
                if row[place] < bounds[place] or pair < pair_of[other]:
                    nearest[other] = to_beat[other] = row[place]
                    pair_of[other] = pair
        least = np.finfo(np.float64).max
        for other in range(n_nodes):
            key = nearest[other]
            if key <= least and (key < least or pair_of[other] < pair_of[node]):
                node, least = other, key
        pairs[step], pair_keys[step] = pair_of[node], least
    return pairs, pair_keys
