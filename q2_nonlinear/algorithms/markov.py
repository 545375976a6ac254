"""Markov clustering as the `mcl` program does it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from q2_nonlinear.algorithms import markov_kernels as kernels
from q2_nonlinear.algorithms.markov_kernels import Rows
from q2_nonlinear.algorithms.similarity import Graph
from q2_patterns.runtime.work import blocks, parallel_map, progress

# An inflation near 1 takes thousands of rounds to settle.
MAX_ROUNDS = 10_000
# The chaos at which a flow has settled, and the flow that then still joins two samples. With these
# the clusters are those of the `mcl` program in every reference case.
SETTLED, LINKED = 1e-9, 1e-6
_ROWS_PER_TASK = 256


@dataclass(frozen=True)
class Partition:
    inflation: float
    clusters: np.ndarray  # Numbered from 0, the largest first.

    @property
    def count(self) -> int:
        return int(self.clusters.max()) + 1


class MarkovFlow:
    """Random walks on a graph. Their first expansion serves every inflation."""

    def __init__(self, graph: Graph, n_jobs: int | str = 1) -> None:
        self._size, self._n_jobs, self._row_of = graph.order.size, n_jobs, np.argsort(graph.order)
        weights = graph.weights[graph.order][:, graph.order]
        self.n_components = int(csgraph.connected_components(weights, directed=False)[0])
        loops = weights.max(axis=1).toarray().ravel()
        walk = sparse.csr_matrix(weights + sparse.diags(np.where(loops > 0, loops, 1)))
        rows = (walk.indptr.astype(np.int64), walk.indices.astype(np.uint32), walk.data)
        start = self._inflated(rows, 1.0)[0]
        self._expanded = _joined(self._each_part(lambda *part: kernels.square(start, *part)))

    def partition(self, inflation: float) -> Partition:
        flow, chaos = self._inflated(self._expanded, inflation)
        for _ in progress(range(MAX_ROUNDS), f"Inflation {inflation:g}", total=0):
            if chaos < SETTLED:
                break
            flow, chaos = self._round(flow, inflation)
        links = sparse.csr_matrix(flow[::-1], (self._size, self._size), copy=True) > LINKED
        found = csgraph.connected_components(links, directed=False)[1][self._row_of]
        _, first, sizes = np.unique(found, return_index=True, return_counts=True)
        return Partition(inflation, np.argsort(np.lexsort((first, -sizes)))[found])

    def _each_part(self, task: Callable[[int, int], Any]) -> list[Any]:
        parts = blocks(self._size, _ROWS_PER_TASK)
        return parallel_map(lambda part: task(part.start, part.stop), parts, self._n_jobs)

    def _inflated(self, flow: Rows, inflation: float) -> tuple[Rows, float]:
        values = np.empty_like(flow[2])
        chaos = self._each_part(lambda *rows: kernels.inflate(flow, *rows, inflation, values))
        return (flow[0], flow[1], values), max(chaos)

    def _round(self, flow: Rows, inflation: float) -> tuple[Rows, float]:
        def expand_and_inflate(first: int, last: int) -> tuple[Rows, float]:
            part = kernels.square(flow, first, last)
            return part, kernels.inflate(part, 0, last - first, inflation, part[2])

        parts, chaos = zip(*self._each_part(expand_and_inflate), strict=True)
        return _joined(parts), max(chaos)


def _joined(parts: Sequence[Rows]) -> Rows:
    starts, columns, values = zip(*parts, strict=True)
    ends = np.concatenate([np.diff(part) for part in starts]).cumsum()
    return np.r_[0, ends], np.concatenate(columns), np.concatenate(values)
