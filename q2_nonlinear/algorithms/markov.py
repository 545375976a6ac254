"""Markov clustering as the `mcl` program does it, and the search for an inflation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from q2_nonlinear.algorithms import markov_kernels as kernels
from q2_nonlinear.algorithms.curvilinear import curvilinear_embedding
from q2_nonlinear.algorithms.distances import table_distances
from q2_nonlinear.algorithms.markov_kernels import Rows
from q2_nonlinear.algorithms.similarity import require_room_for_graph, similarity_graph
from q2_nonlinear.algorithms.spectra import Axes
from q2_nonlinear.algorithms.tree import spanning_tree
from q2_patterns.normalization import Matrix
from q2_patterns.ordination import orient
from q2_patterns.work import blocks, parallel_map, progress

MAX_ROUNDS = 10_000
SETTLED = 1e-9
LINKED = 1e-6
_ROWS_PER_TASK = 256
# BLAS does about this many multiplications in the time of one sparse one.
_DENSE_ADVANTAGE = 20


@dataclass(frozen=True)
class Partition:
    inflation: float
    clusters: np.ndarray  # Numbered from 0, the largest first.

    @property
    def count(self) -> int:
        return int(self.clusters.max()) + 1


@dataclass(frozen=True)
class SampleClusters:
    chosen: Partition
    probes: list[Partition]  # In the order tried.
    requested: int | None
    cutoff: float | None
    n_components: int
    axes: Axes  # The MCE of the same distances, to draw the clusters on.


def cluster_samples(
    values: Matrix,
    metric: str,
    *,
    curvilinear: bool,
    sparsify: bool,
    transform: str,
    n_clusters: int | None = None,
    inflation: float | None = None,
    n_jobs: int | str = 1,
) -> SampleClusters:
    """Clusters at `inflation`, or as near to `n_clusters` as the search comes."""
    require_room_for_graph(values.shape[0])
    distances = table_distances(values, metric)
    tree = spanning_tree(distances, n_jobs)
    graph = similarity_graph(distances, tree, curvilinear, sparsify, transform, n_jobs)
    flow = MarkovFlow(graph.weights, n_jobs)
    if n_clusters is None:
        assert inflation is not None
        probes = [chosen := flow.partition(inflation)]
    else:
        probes = search_inflation(flow.partition, n_clusters)
        chosen = nearest_probe(probes, n_clusters)
    axes = curvilinear_embedding(tree, centered=True, dimensions=3)
    axes = replace(axes, coordinates=orient(axes.coordinates))
    return SampleClusters(chosen, probes, n_clusters, graph.cutoff, flow.n_components, axes)


class MarkovFlow:
    """Random walks on a graph. Their first expansion serves every inflation."""

    def __init__(self, weights: sparse.csr_matrix, n_jobs: int | str = 1) -> None:
        self._size, self._n_jobs = weights.shape[0], n_jobs
        self._parts = blocks(self._size, _ROWS_PER_TASK)
        self.n_components = int(csgraph.connected_components(weights, directed=False)[0])
        loops = weights.max(axis=1).toarray().ravel()
        walk = sparse.csr_matrix(weights + sparse.diags(np.where(loops > 0, loops, 1)))
        rows = (walk.indptr.astype(np.int64), walk.indices.astype(np.uint32), walk.data)
        self._expanded = self._expand(self._inflate(rows, 1.0)[0])

    def partition(self, inflation: float) -> Partition:
        flow, chaos = self._inflate(self._expanded, inflation)
        for _ in progress(range(MAX_ROUNDS), f"Inflation {inflation:g}", total=0):
            if chaos < SETTLED:
                break
            flow, chaos = self._inflate(self._expand(flow), inflation)
        found = csgraph.connected_components(self._matrix(flow) > LINKED, directed=False)[1]
        _, first, sizes = np.unique(found, return_index=True, return_counts=True)
        return Partition(inflation, np.argsort(np.lexsort((first, -sizes)))[found])

    def _each_part(self, task: Callable[[slice], Any]) -> list[Any]:
        if len(self._parts) == 1:  # A small graph's round is quicker than setting up a map.
            return [task(self._parts[0])]
        return parallel_map(task, self._parts, self._n_jobs)

    def _matrix(self, flow: Rows) -> sparse.csr_matrix:
        return sparse.csr_matrix(flow[::-1], (self._size, self._size), copy=True)

    def _inflate(self, flow: Rows, inflation: float) -> tuple[Rows, float]:
        values = np.empty_like(flow[2])
        chaos = self._each_part(lambda p: kernels.inflate(flow, p.start, p.stop, inflation, values))
        return (flow[0], flow[1], values), max(chaos)

    def _expand(self, flow: Rows) -> Rows:
        inflow = np.bincount(flow[1], minlength=self._size)
        targets = np.flatnonzero(inflow)
        sparse_steps = inflow @ np.diff(flow[0])
        if sparse_steps < max(1e5, self._size * targets.size**2 / _DENSE_ADVANTAGE):
            parts = self._each_part(lambda p: kernels.sparse_square(flow, p.start, p.stop))
        else:
            # Samples that nothing flows to drop out of the product, and soon most do.
            narrow = kernels.to_dense(flow, np.cumsum(inflow > 0) - 1, targets.size)
            onward = narrow if targets.size == self._size else narrow[targets]
            names = targets.astype(np.uint32)
            parts = self._each_part(lambda p: kernels.prune(narrow[p] @ onward, names))
        lengths, columns, values = (np.concatenate(pieces) for pieces in zip(*parts, strict=True))
        return np.concatenate([[0], lengths.cumsum()]), columns, values


def search_inflation(partition: Callable[[float], Partition], n_clusters: int) -> list[Partition]:
    """Bisects 1.1 to 20 in tenths, then the last span in hundredths, then in thousandths."""
    probes: list[Partition] = []
    known: dict[int, Partition] = {}
    span = (1100, 20_000)
    for step in (100, 10, 1):
        low, high = grid = span
        while low <= high:
            span = (low, high)
            thousandths = low + step * math.ceil((high - low) / step / 2)
            if thousandths not in known:
                known[thousandths] = partition(thousandths / 1000)
            probes.append(known[thousandths])
            if probes[-1].count == n_clusters:
                return probes
            too_many = probes[-1].count > n_clusters
            low, high = (low, thousandths - step) if too_many else (thousandths + step, high)
        if span[0] == span[1]:
            span = (span[0] - step, span[1]) if too_many else (span[0], span[1] + step)
            if span[0] < grid[0] or span[1] > grid[1]:
                break
    return probes


def nearest_probe(probes: list[Partition], n_clusters: int) -> Partition:
    """The last of those nearest to `n_clusters`; of two counts as near, the larger."""
    return min(reversed(probes), key=lambda probe: (abs(probe.count - n_clusters), -probe.count))
