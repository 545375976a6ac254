"""The graph of similar samples that Markov clustering runs on."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_nonlinear.algorithms.curvilinear import path_lengths
from q2_nonlinear.algorithms.distances import Distances
from q2_nonlinear.algorithms.tree import SpanningTree
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks, parallel_map

_CELLS_PER_TASK = 250_000


@dataclass(frozen=True)
class Graph:
    weights: sparse.csr_matrix  # Without self loops.
    cutoff: float | None
    order: np.ndarray  # The samples, with neighbours mostly together.


def require_room_for_graph(size: int) -> None:
    require_memory(
        32 * size**2,
        f"Markov clustering of {size:,} samples",
        "Keep fewer samples in `table`, with `qiime feature-table filter-samples`. Or do without "
        "clusters: `pc-corr`, and `compare-ordinations` with `methods` mce and pca, have no such "
        "limit.",
    )


def similarity_graph(
    distances: Distances,
    tree: SpanningTree,
    curvilinear: bool,
    sparsify: bool,
    transform: str,
    n_jobs: int | str = 1,
) -> Graph:
    """Similarity is 1 - distance; distances with no unit scale are first divided by the largest."""
    tree = tree.transformed(transform) if curvilinear else tree
    matrix = None if curvilinear else distances.matrix(n_jobs)
    bands = blocks(tree.size, _CELLS_PER_TASK // tree.size)

    def lengths(rows: slice) -> np.ndarray:
        # Walking the tree again is quicker than keeping every path in memory.
        return path_lengths(tree, rows) if matrix is None else matrix[rows]

    scale = 1.0
    if not distances.unit_scale:
        scale = max(parallel_map(lambda rows: lengths(rows).max(), bands, n_jobs)) or 1.0
    cutoff = None
    if sparsify:
        occurs = parallel_map(lambda rows: _hundredths(lengths(rows), scale), bands, n_jobs)
        edges = tree.lengths if matrix is None else matrix[tree.parents, tree.children]
        cutoff = _cutoff(np.any(occurs, axis=0), _similarity(edges, scale))
    parts = parallel_map(
        lambda rows: _excess(lengths(rows), rows.start, scale, cutoff or 0), bands, n_jobs
    )
    return Graph(sparse.vstack(parts, "csr"), cutoff, tree.depth_first())


def _similarity(lengths: np.ndarray, scale: float) -> np.ndarray:
    # Whether a similarity passes a cut-off must not depend on rounding error.
    return np.round(1 - lengths / scale, 12)


def _hundredths(band: np.ndarray, scale: float) -> np.ndarray:
    """Which of 0, 0.01, ... 1 the positive similarities round to."""
    occurs = np.zeros(101, dtype=bool)
    occurs[(_similarity(band[band < scale], scale) * 100 + 0.5).astype(np.intp)] = True
    return occurs


def _excess(band: np.ndarray, first_row: int, scale: float, cutoff: float) -> sparse.csr_matrix:
    near = np.flatnonzero(band < scale * (1 - cutoff + 1e-9))
    excess = _similarity(band.take(near), scale) - cutoff
    rows, columns = np.divmod(near, band.shape[1])
    kept = (excess > 0) & (columns != first_row + rows)
    starts = rows[kept].searchsorted(np.arange(len(band) + 1))
    return sparse.csr_matrix((excess[kept], columns[kept], starts), band.shape)


def _cutoff(occurs: np.ndarray, along_tree: np.ndarray) -> float:
    """The largest similarity, in hundredths, above which the graph is still connected.

    If there is none, the smallest, unless that would leave no edge at all. The spanning tree's
    weakest edge is the first to cut the graph, and its strongest is the last to go.
    """
    candidates = (np.flatnonzero(occurs[1:]) + 1) / 100
    connecting = candidates[candidates < along_tree.min()]
    if connecting.size:
        return float(connecting[-1])
    return float(candidates[0]) if candidates[0] < along_tree.max() else 0.0
