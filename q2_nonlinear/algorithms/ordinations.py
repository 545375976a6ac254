"""Computes ordinations from their settings, sharing the work that they have in common."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from q2_nonlinear.algorithms import baselines
from q2_nonlinear.algorithms.curvilinear import curvilinear_embedding
from q2_nonlinear.algorithms.distances import (
    Distances,
    GivenDistances,
    require_square,
    table_distances,
)
from q2_nonlinear.algorithms.settings import Setting
from q2_nonlinear.algorithms.tree import spanning_tree
from q2_patterns.data.normalization import Matrix
from q2_patterns.linalg.ordination import orient
from q2_patterns.linalg.spectra import Axes
from q2_patterns.runtime.work import parallel_map, thread_count

# How many n x n matrices a method holds at its peak.
_MATRICES = {"pcoa": 2, "isomap": 3, "sammon": 3.5, "tsne": 4}


def require_room(methods: Iterable[str], size: int, n_jobs: int | str = 1) -> None:
    """`methods` names one for each ordination that may run at the same time as the others."""
    needs = sorted((_MATRICES.get(method, 0) for method in methods), reverse=True)
    if needs[0]:
        shared = 1  # The distances themselves.
        own = sum(max(need - shared, 0) for need in needs[: thread_count(n_jobs)])
        require_square(size, shared + own, "Ordinating the distances")


def ordinations(
    source: Matrix | Distances,
    settings: Sequence[Setting],
    dimensions: int,
    *,
    spare_axes: int = 0,
    random_state: int = 0,
    n_jobs: int | str = 1,
) -> list[Axes]:
    """The ordinations of one normalised table under one metric, or of one matrix of distances.

    Methods whose first axes do not depend on how many there are also give `spare_axes` more.
    """
    methods = {setting.method for setting in settings}
    if "tsne" in methods and dimensions > baselines.MAX_TSNE_DIMENSIONS:
        raise ValueError("t-SNE gives at most 3 axes. Lower `number_of_dimensions`.")
    if methods != {"pca"}:
        metric = settings[0].metric
        distances = source if isinstance(source, Distances) else table_distances(source, metric)
    if methods - {"pca", "mce"}:
        require_room((setting.method for setting in settings), distances.size, n_jobs)
        matrix = distances.matrix(n_jobs)
        distances = GivenDistances(matrix, np.arange(len(matrix)))
    if methods & {"mce", "isomap"}:
        tree = spanning_tree(distances, n_jobs)
    nested = dimensions + spare_axes
    if "pcoa" in methods:  # Before the others, so that it has every thread.
        principal_coordinates = baselines.pcoa(matrix, nested, n_jobs)
    recipes = {
        "pca": lambda s: baselines.pca(source, s.centered, nested, n_jobs),
        "pcoa": lambda s: principal_coordinates,
        "mce": lambda s: curvilinear_embedding(tree.transformed(s.transform), s.centered, nested),
        "sammon": lambda s: baselines.sammon(matrix, dimensions),
        "isomap": lambda s: baselines.isomap(matrix, tree, s.neighbors, nested),
        "tsne": lambda s: baselines.tsne(matrix, s.perplexity, dimensions, random_state),
    }
    found = parallel_map(lambda s: recipes[s.method](s), settings, n_jobs, "Ordinations")
    return [replace(axes, coordinates=orient(axes.coordinates)) for axes in found]
