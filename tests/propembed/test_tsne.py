import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.special import entr, rel_entr
from sklearn.manifold import TSNE, trustworthiness

from q2_patterns.linalg import tsne
from q2_propembed.algorithms.feature_map import feature_maps
from q2_propembed.algorithms.vectors import unit_rows


def clustered(size):
    rng = np.random.default_rng(0)
    return unit_rows(rng.normal(size=(6, 20))[np.arange(size) % 6] + rng.normal(size=(size, 20)))


def divergence(joint, points):
    kernels = squareform(1 / (1 + pdist(points, "sqeuclidean")))
    return rel_entr(joint, kernels / kernels.sum()).sum()


def test_points_on_a_circle_each_get_the_perplexity_asked_for():
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    joint = tsne.affinities(np.c_[np.cos(angles), np.sin(angles)]).toarray()
    assert joint.sum(axis=1) == pytest.approx(1 / 300) and not joint.diagonal().any()
    assert np.exp(entr(300 * joint).sum(axis=1)) == pytest.approx(tsne.PERPLEXITY, rel=1e-3)


def test_the_map_is_as_good_as_scikit_learns():
    units = clustered(240)
    ours = tsne.tsne(units, np.random.default_rng(0))
    theirs = TSNE(metric="cosine", init="random", random_state=0).fit_transform(units)
    joint = tsne.affinities(units).toarray()
    assert divergence(joint, ours) < 1.05 * divergence(joint, theirs)
    assert trustworthiness(units, ours) > trustworthiness(units, theirs) - 0.01


def test_threads_do_not_change_the_map(monkeypatch):
    monkeypatch.setattr(tsne, "PAIRS_PER_TASK", 3000)
    one, three = (feature_maps(clustered(120), n_jobs=n)[1].coordinates for n in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("vectors", [np.ones((5, 3)), np.eye(5), np.eye(7, 2), np.ones((200, 3))])
def test_equal_and_zero_vectors_give_a_finite_map(vectors):
    assert np.isfinite(feature_maps(vectors)[1].coordinates).all()
