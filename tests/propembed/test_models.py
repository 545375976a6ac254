"""The stored forest, the logistic model, tuning and importance."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from q2_patterns.artifacts.storage import read_result, write_result
from q2_propembed.algorithms.attribution import attribute, passed_to_table
from q2_propembed.algorithms.forest import Forest, flatten, grow_forest
from q2_propembed.algorithms.logistic import fit_logistic
from q2_propembed.algorithms.models import Recipe, fit_model
from q2_propembed.algorithms.profiles import Labelled, Profiles, summarize
from q2_propembed.algorithms.representations import ColumnGroup
from q2_propembed.algorithms.tuning import Grid, best_point, grid_scores
from q2_propembed.algorithms.weights import balanced_weights


def labelled(values, classes, **codes):
    counts = sparse.csr_matrix(values)
    profiles = Profiles(counts, summarize(counts), np.empty((len(classes), 0)))
    return Labelled(profiles, classes, classes.max() + 1, 1, **codes)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_stored_forest_predicts_what_scikit_learns_did(tmp_path, n_classes):
    rng = np.random.default_rng(0)
    values, classes = rng.normal(size=(80, 6)).round(1), rng.integers(n_classes, size=80)
    theirs = RandomForestClassifier(25, class_weight="balanced", random_state=0).fit(
        values, classes
    )
    write_result(flatten([tree.tree_ for tree in theirs.estimators_]), tmp_path, "forest", 1)
    ours = read_result(Forest, tmp_path, "forest")
    # Multiples of 0.05 fall on the thresholds, where rounding to float32 decides.
    new = rng.integers(-40, 40, (300, 6)) * 0.05
    np.testing.assert_allclose(ours.probabilities(new), theirs.predict_proba(new), atol=1e-12)
    np.testing.assert_allclose(ours.importance, theirs.feature_importances_, atol=1e-12)


def test_a_forest_with_a_loop_is_refused():
    one = np.zeros(1, dtype=int)
    with pytest.raises(ValueError, match="do not form trees"):
        Forest(one, one, np.zeros(1), one, one, np.ones((1, 2)), np.ones(1))


def test_every_cell_of_study_and_class_weighs_the_same():
    weights = balanced_weights(np.array([0, 0, 0, 1, 0, 1]), np.array([0, 0, 0, 0, 1, 1]))
    assert weights.tolist() == pytest.approx([0.5, 0.5, 0.5, 1.5, 1.5, 1.5])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_logistic_model_is_scikit_learns_on_scaled_columns(n_classes):
    rng = np.random.default_rng(0)
    classes = np.arange(90) % n_classes
    values = 50 + rng.normal(size=(90, 3)) * [1, 5, 20] + classes[:, None]
    scaled = (values - values.mean(axis=0)) / np.sqrt(values.var(axis=0).sum())
    theirs = LogisticRegression(C=0.5, tol=1e-8).fit(scaled, classes).predict_proba(scaled)
    ours = fit_logistic(values, np.zeros(3, int), classes, np.ones(90), None, penalty=2)
    np.testing.assert_allclose(ours.probabilities(values), theirs, atol=1e-4)


def test_logistic_model_gives_no_weight_to_a_mark_of_the_study():
    studies = np.repeat([0, 1], 50)
    classes = (np.arange(100) % 10 == 0) ^ studies
    values = np.column_stack([studies, classes + np.random.default_rng(0).normal(size=100)])
    weights = balanced_weights(classes, studies)
    fitted = fit_logistic(values, np.arange(2), classes, weights, studies, penalty=1)
    assert fitted.coefficients[0, 1] == 0 and fitted.coefficients[1, 1] > 0


def test_a_grid_point_scores_as_the_forest_of_that_size():
    rng = np.random.default_rng(0)
    values, classes = rng.random((60, 1)), rng.integers(2, size=60)
    data, grid = labelled(values, classes), Grid((2, 6), (5, 30), (1, 9))
    scores = grid_scores(grid, data, values, values, seed=3)
    for point, (depth, trees, weight) in enumerate(grid.points):
        forest = grow_forest(
            values, classes, data.weights(weight), n_trees=trees, max_depth=depth, seed=3
        )
        np.testing.assert_allclose(scores[point], forest.probabilities(values)[:, 1], atol=1e-12)


def test_tuning_finds_the_depth_that_stripes_need():
    values = np.linspace(0.01, 3.99, 200)[:, None]
    classes = values[:, 0].astype(int) % 2
    grid = Grid((1, 8, 12), (10,), (1,))
    assert best_point(grid, labelled(values, classes), values, seed=0) == (8, 10, 1)


@pytest.mark.parametrize("learner", ["forest", "logistic"])
@pytest.mark.parametrize("group", ["embedding", "counts", "PCA"])
def test_importance_reaches_the_feature_that_carries_the_class(learner, group):
    rng = np.random.default_rng(0)
    classes, values = np.arange(80) % 2, 1 + rng.random((80, 8))
    values[:, 5] += 3 * classes
    data = labelled(values, classes)
    embedding = ColumnGroup("embedding", np.arange(8), rng.normal(size=(8, 4)))
    model = fit_model(Recipe((group,), learner, n_trees=20), data, embedding, seed=0)
    importance = attribute(model, data.profiles).features
    assert importance[5] > 0.5 and importance.sum() == pytest.approx(1)


def test_features_that_share_a_match_share_its_importance_by_abundance():
    shares = sparse.csr_matrix([[1.0, 0], [1, 0], [0, 1]])
    passed = passed_to_table(np.array([0.8, 0.2]), sparse.csr_matrix([[3.0, 1, 9]]), shares)
    assert passed.tolist() == pytest.approx([0.6, 0.2, 0.2])
