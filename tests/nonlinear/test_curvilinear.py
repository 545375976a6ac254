"""Distances, the spanning tree and MCE, against their textbook forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csgraph
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from q2_nonlinear.algorithms import distances
from q2_nonlinear.algorithms.curvilinear import curvilinear_distances, curvilinear_embedding
from q2_nonlinear.algorithms.distances import GivenDistances, table_distances
from q2_nonlinear.algorithms.settings import METRICS
from q2_nonlinear.algorithms.tree import spanning_tree

TEXTBOOK = {
    "pearson": lambda x: pdist(x, "correlation"),
    "spearman": lambda x: pdist(rankdata(x, axis=1), "correlation"),
    "jaccard": lambda x: pdist(x > 0, "jaccard"),
    "hellinger": lambda x: pdist(np.sqrt(x / x.sum(axis=1, keepdims=True))),
}


def counts(n_samples):
    """Common features and rare ones, which take different routes."""
    rng = np.random.default_rng(0)
    present = rng.random((n_samples, 60)) < np.geomspace(1, 0.02, 60)
    return rng.integers(1, 30, present.shape) * present.astype(float)


def edge_set(tree):
    return {tuple(sorted(edge)) for edge in tree.edges.tolist()}


@pytest.mark.parametrize("metric", METRICS)
def test_distances_and_their_tree_across_tiles(metric, monkeypatch):
    monkeypatch.setattr(distances, "TILE", 16)
    values = counts(50)
    wanted = squareform(TEXTBOOK.get(metric, lambda x: pdist(x, metric))(values))
    found = table_distances(values, metric)
    assert found.matrix(n_jobs=2) == pytest.approx(wanted, abs=1e-12)
    tree = spanning_tree(found, n_jobs=2)
    assert tree.lengths == pytest.approx(wanted[tree.parents, tree.children], abs=1e-12)
    assert tree.lengths.sum() == pytest.approx(csgraph.minimum_spanning_tree(wanted).sum())


def test_spearman_ranks_zeros_among_negative_values():
    values = counts(12) * np.random.default_rng(1).choice([-1, 1], (12, 60))
    wanted = squareform(TEXTBOOK["spearman"](values))
    assert table_distances(values, "spearman").matrix() == pytest.approx(wanted, abs=1e-12)


@given(arrays(np.int8, 55, elements=st.integers(0, 3)), st.sampled_from([3, 4, 100]))
def test_ties_go_to_earlier_samples_whatever_the_tiles(condensed, tile):
    matrix = squareform(condensed.astype(float))
    wanted, piece = set(), np.arange(11)
    for _, i, j in sorted((matrix[a, b], a, b) for b in range(11) for a in range(b)):
        if piece[i] != piece[j]:
            wanted.add((i, j))
            piece[piece == piece[i]] = piece[j]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distances, "TILE", tile)
        assert edge_set(spanning_tree(GivenDistances(matrix, np.arange(11)))) == wanted


def test_rounding_error_does_not_choose_among_tied_edges():
    corners = np.eye(9)
    noisy = corners * (1 + 1e-15 * np.random.default_rng(0).normal(size=(9, 1)))
    star = {(0, other) for other in range(1, 9)}
    assert edge_set(spanning_tree(table_distances(noisy, "euclidean"))) == star


@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize("n_samples", [20, 150])
def test_tree_products_give_the_dense_svd(centered, n_samples):
    values = counts(n_samples)
    tree = spanning_tree(table_distances(values, "pearson")).transformed("sqrt")
    roots = np.sqrt(squareform(pdist(values, "correlation")))
    paths = csgraph.shortest_path(csgraph.minimum_spanning_tree(roots), directed=False)
    found = curvilinear_distances(tree)
    assert found == pytest.approx(paths)
    assert (found == found.T).all() and not found.diagonal().any()

    center = np.eye(n_samples) - 1 / n_samples
    _, sizes, vectors = np.linalg.svd(-0.5 * center @ paths**2 @ center if centered else paths)
    axes = curvilinear_embedding(tree, centered, 4)
    wanted = np.abs(vectors[:4].T * np.sqrt(sizes[:4]))
    assert np.abs(axes.coordinates) == pytest.approx(wanted, abs=1e-9)
    assert axes.proportions == pytest.approx(sizes[:4] ** 2 / (sizes @ sizes))


@pytest.mark.parametrize("metric", METRICS)
def test_duplicate_samples_are_joined_and_get_equal_coordinates(metric):
    values = counts(80)
    values[[40, 79]] = values[7]
    tree = spanning_tree(table_distances(values, metric))
    assert {(7, 40), (7, 79)} <= edge_set(tree)
    for centered in (False, True):
        coordinates = curvilinear_embedding(tree, centered, 3).coordinates
        assert (coordinates[[40, 79]] == coordinates[7]).all()
