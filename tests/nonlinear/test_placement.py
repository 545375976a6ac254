"""New samples on the axes of MCE, PCA and PCoA."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from q2_nonlinear.actions.ordination import mce, ordinate
from q2_nonlinear.algorithms.curvilinear import curvilinear_distances
from q2_nonlinear.algorithms.distances import table_distances
from q2_nonlinear.algorithms.tree import spanning_tree
from q2_patterns.plugin.examples import simulated_table
from tests.support import build

COUNTS = simulated_table().matrix_data.T.toarray()
OLD, NEW = COUNTS[:40], COUNTS[40:]
METHODS = [
    (mce, {}),
    (mce, {"centered": True, "metric": "spearman", "transform": "sqrt"}),
    (mce, {"metric": "jaccard", "normalization": "feature-sum"}),
    (ordinate, {"normalization": "pqn"}),
    (ordinate, {"centered": False}),
    (ordinate, {"method": "pcoa"}),
]


def placed(action, new, **options):
    new_table = build.table(new, [f"new{row}" for row in range(len(new))])
    return action(build.table(OLD), new_table=new_table, **options).samples


def nystrom(matrix, rows, ours):
    """The rows' coordinates on the matrix's three largest axes, turned like `ours`."""
    values, vectors = np.linalg.eigh(matrix)
    top = np.argsort(-np.abs(values))[:3]
    turned = vectors[:, top] * np.sign((vectors[:, top] * ours).sum(axis=0))
    return rows @ turned * np.sign(values[top]) / np.sqrt(np.abs(values[top]))


def gower(distances, new_distances):
    centring = np.eye(len(distances)) - 1 / len(distances)
    rows = new_distances**2 - (distances**2).mean(axis=0)
    return -0.5 * centring @ distances**2 @ centring, -0.5 * rows @ centring


@pytest.mark.parametrize(("action", "options"), METHODS)
def test_axes_stay_copies_land_on_their_samples_and_the_batch_has_no_say(action, options):
    far_out = np.r_[1, np.zeros(COUNTS.shape[1] - 1)] * 1e6
    found = placed(action, np.vstack([OLD[[3, 17]], NEW[0], far_out]), **options)
    pd.testing.assert_frame_equal(found[:40], action(build.table(OLD), **options).samples)
    assert found.to_numpy()[40:42] == pytest.approx(found.to_numpy()[[3, 17]])
    assert placed(action, NEW[:1], **options).to_numpy()[40] == pytest.approx(found.to_numpy()[42])


@pytest.mark.parametrize("centered", [False, True])
def test_mce_places_a_sample_as_a_leaf_by_nystroms_formula(centered):
    options = {"normalization": "none", "metric": "euclidean", "centered": centered}
    found = placed(mce, NEW, **options).to_numpy()
    paths, gaps = (
        curvilinear_distances(spanning_tree(table_distances(OLD, "euclidean"))),
        cdist(NEW, OLD),
    )
    kernels = paths, paths[gaps.argmin(axis=1)] + gaps.min(axis=1, keepdims=True)
    assert found[40:] == pytest.approx(
        nystrom(*(gower(*kernels) if centered else kernels), found[:40])
    )


def test_pca_agrees_with_scikit_learn():
    found, model = placed(ordinate, NEW, normalization="none").to_numpy(), PCA(3).fit(OLD)
    signs = np.sign((model.transform(OLD) * found[:40]).sum(axis=0))
    assert found[40:] == pytest.approx(model.transform(NEW) * signs)


def test_pcoa_counts_features_that_only_new_samples_hold():
    old, new = np.c_[OLD, np.zeros(40)], np.c_[NEW, np.full(8, 300)]
    found = placed(ordinate, new, method="pcoa", normalization="none").to_numpy()
    kernels = gower(cdist(old, old, "braycurtis"), cdist(new, old, "braycurtis"))
    assert found[40:] == pytest.approx(nystrom(*kernels, found[:40]))


def test_errors_name_the_cause():
    with pytest.raises(ValueError, match="share 8 sample ids.*'s0000'"):
        mce(build.table(OLD), new_table=build.table(NEW))
    serial = [f"ASV{number}" for number in range(COUNTS.shape[1])]
    tables = {
        "table": build.table(OLD, None, serial),
        "new_table": build.table(NEW, list("abcdefgh"), serial),
    }
    with pytest.raises(ValueError, match="only number the features of one run"):
        mce(**tables)
    assert len(mce(**tables, same_feature_ids=True).samples) == 48
    with pytest.raises(ValueError, match="Isomap cannot place"):
        placed(ordinate, NEW, method="isomap")
    with pytest.raises(ValueError, match="no correlation.*'new1'"):
        placed(mce, [NEW[0], np.ones(COUNTS.shape[1])])
