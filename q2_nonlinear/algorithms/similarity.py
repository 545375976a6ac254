"""The graph of similar samples that Markov clustering runs on."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_nonlinear.algorithms.curvilinear import curvilinear_distances
from q2_nonlinear.algorithms.distances import Distances
from q2_nonlinear.algorithms.tree import Tree
from q2_patterns.memory import require_memory
from q2_patterns.work import blocks, parallel_map

_BAND = 256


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
    tree: Tree,
    curvilinear: bool,
    sparsify: bool,
    transform: str,
    n_jobs: int | str = 1,
) -> Graph:
    """Similarity is 1 - distance; distances with no unit scale are first divided by the largest."""
    tree = tree.transformed(transform) if curvilinear else tree
    similarity = curvilinear_distances(tree) if curvilinear else distances.matrix(n_jobs)
    scale = 1 if distances.unit_scale else similarity.max() or 1
    bands = [similarity[band] for band in blocks(tree.size, _BAND)]
    occurs = np.any(parallel_map(lambda band: _to_similarity(band, scale), bands, n_jobs), axis=0)
    cutoff = _cutoff(occurs, similarity[tree.parents, tree.children]) if sparsify else None
    np.fill_diagonal(similarity, 0)
    parts = parallel_map(lambda band: _excess(band, cutoff or 0), bands, n_jobs)
    weights = sparse.vstack(parts, "csr")
    return Graph(weights, cutoff, tree.depth_first())


def _to_similarity(band: np.ndarray, scale: float) -> np.ndarray:
    """Converts distances in place, and tells which hundredths occur among the similarities."""
    band /= scale
    np.subtract(1, band, out=band)
    # Whether a similarity passes a cut-off must not depend on rounding error.
    np.round(band, 12, out=band)
    occurs = np.zeros(101, dtype=bool)
    occurs[(np.maximum(band, 0) * 100 + 0.5).astype(np.intp)] = True
    return occurs


def _excess(band: np.ndarray, cutoff: float) -> sparse.csr_matrix:
    above = np.divmod(np.flatnonzero(band > cutoff), band.shape[1])
    return sparse.csr_matrix((band[above] - cutoff, above), band.shape)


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
