"""Clusters of samples, at an inflation or by a search for one."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from q2_nonlinear.algorithms.curvilinear import curvilinear_embedding
from q2_nonlinear.algorithms.distances import table_distances
from q2_nonlinear.algorithms.markov import MarkovFlow, Partition
from q2_nonlinear.algorithms.settings import GraphSetting
from q2_nonlinear.algorithms.similarity import require_room_for_graph, similarity_graph
from q2_nonlinear.algorithms.tree import spanning_tree
from q2_patterns.data.normalization import Matrix
from q2_patterns.linalg.ordination import orient
from q2_patterns.linalg.spectra import Axes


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
    setting: GraphSetting,
    *,
    n_clusters: int | None = None,
    inflation: float | None = None,
    n_jobs: int | str = 1,
) -> SampleClusters:
    """Clusters at `inflation`, or as near to `n_clusters` as the search comes."""
    require_room_for_graph(values.shape[0])
    distances = table_distances(values, setting.metric)
    tree = spanning_tree(distances, n_jobs)
    graph = similarity_graph(
        distances, tree, setting.curvilinear, setting.sparsify, setting.transform, n_jobs
    )
    flow = MarkovFlow(graph, n_jobs)
    if n_clusters is None:
        assert inflation is not None
        probes = [chosen := flow.partition(inflation)]
    else:
        probes = search_inflation(flow.partition, n_clusters)
        probes += search_the_gap(flow.partition, probes, n_clusters)
        chosen = nearest_probe(probes, n_clusters)
    axes = curvilinear_embedding(tree, centered=True, dimensions=3)
    axes = replace(axes, coordinates=orient(axes.coordinates))
    return SampleClusters(chosen, probes, n_clusters, graph.cutoff, flow.n_components, axes)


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


def search_the_gap(
    partition: Callable[[float], Partition], probes: list[Partition], n_clusters: int
) -> list[Partition]:
    """Further probes, between neighbouring ones that gave too few clusters and too many.

    The authors' search refines its last span, which can lie beside that gap and not in it.
    """
    counts = sorted({round(1000 * probe.inflation): probe.count for probe in probes}.items())
    gaps = [(a[0], b[0]) for a, b in itertools.pairwise(counts) if a[1] < n_clusters < b[1]]
    if probes[-1].count == n_clusters or not gaps:
        return []
    (low, high), further = gaps[0], []
    while high - low > 1:
        middle = (low + high) // 2
        further.append(partition(middle / 1000))
        if further[-1].count == n_clusters:
            break
        low, high = (low, middle) if further[-1].count > n_clusters else (middle, high)
    return further


def nearest_probe(probes: list[Partition], n_clusters: int) -> Partition:
    """The last of those nearest to `n_clusters`; of two counts as near, the larger."""
    return min(reversed(probes), key=lambda probe: (abs(probe.count - n_clusters), -probe.count))
