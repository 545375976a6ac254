"""Tuning and importance."""

import numpy as np
import pytest
from scipy import sparse

from q2_patterns.design.design import Design
from q2_patterns.models.forest import grow_forest
from q2_propembed.algorithms.attribution import attribute, passed_to_table
from q2_propembed.algorithms.models import Recipe
from q2_propembed.algorithms.profiles import Profiles, summarize
from q2_propembed.algorithms.representations import ColumnGroup, TrainingProfiles
from q2_propembed.algorithms.tuning import Grid, GridForests, best_point, case_weights


def test_a_grid_point_scores_as_the_forest_of_that_size():
    rng = np.random.default_rng(0)
    values, design = rng.random((60, 9)), Design.of_classes(rng.integers(2, size=60))
    grid = Grid((2, 6), (5, 30), (1, 9))
    votes = GridForests(grid, positive=1).fit(values, design, seed=3).predict(values)
    for point, (depth, trees, weight) in enumerate(grid.points):
        weights = case_weights(design, 1, weight)
        forest = grow_forest(values, design.labels, weights, n_trees=trees, max_depth=depth, seed=3)
        np.testing.assert_allclose(votes[:, point], forest.predict(values)[:, 1], atol=1e-12)


def test_tuning_finds_the_depth_that_stripes_need():
    values = np.linspace(0.01, 3.99, 200)[:, None]
    design = Design.of_classes(values[:, 0].astype(int) % 2)
    assert best_point(Grid((1, 8, 12), (10,), (1,)), values, design, 1, seed=0) == (8, 10, 1)


@pytest.mark.parametrize("learner", ["forest", "logistic", "rank-kernel", "cross-study-ridge"])
@pytest.mark.parametrize("group", ["embedding", "counts", "PCA"])
def test_importance_reaches_the_feature_that_carries_the_class(learner, group):
    rng = np.random.default_rng(0)
    classes, values = np.arange(80) % 2, 1 + rng.random((80, 8))
    values[:, 5] += 3 * classes
    counts = sparse.csr_matrix(values)
    profiles = Profiles(counts, counts[:, :0], summarize(counts), np.empty((80, 0)))
    embedding = ColumnGroup("embedding", np.arange(8), rng.normal(size=(8, 4)))
    data = TrainingProfiles(profiles, Design.of_classes(classes), embedding, seed=0)
    model = Recipe((group,), learner, n_trees=20).fit(data, data.design, seed=0)
    importance = attribute(model, profiles).features
    assert importance[5] > 0.5 and importance.sum() == pytest.approx(1)


def test_features_that_share_a_match_share_its_importance_by_abundance():
    shares = sparse.csr_matrix([[1.0, 0], [1, 0], [0, 1]])
    passed = passed_to_table(np.array([0.8, 0.2]), sparse.csr_matrix([[3.0, 1, 9]]), shares)
    assert passed.tolist() == pytest.approx([0.6, 0.2, 0.2])
