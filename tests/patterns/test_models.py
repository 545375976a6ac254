"""The baseline forest, the linear models and the baselines."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from q2_patterns.artifacts.storage import read_result, write_result
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers
from q2_patterns.inference.class_metrics import auroc
from q2_patterns.models.forest import Forest, RandomForest, grow_forest
from q2_patterns.models.linear import fit_linear
from q2_patterns.runtime.work import seeded


def abundances(classes, seed=0, effect=0.8):
    """Sparse, and the first five of 40 features follow the class."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(size=(classes.size, 40)) + effect * np.outer(classes, np.arange(40) < 5)
    return sparse.csr_matrix(np.exp(logs) * (logs > np.linspace(-2, 2, 40)))


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("lowest", [-np.inf, 0, 1.3])
def test_a_tree_splits_its_bootstrap_as_scikit_learns_does(numeric, lowest):
    """On a column that is signed, half zero or rare. Neither tree then chooses among columns."""
    rng = np.random.default_rng(1)  # Its data have no equally good splits, where the two differ.
    values = rng.normal(size=(400, 1)).round(2)
    values *= values > lowest
    outcome = rng.normal(size=400) if numeric else rng.integers(3, size=400)
    weights = np.ones(400) if numeric else np.array([1, 1.37, 2.11])[outcome]
    forest = grow_forest(values, outcome, weights, n_trees=1, max_depth=4, seed=5)
    drawn = np.bincount((seeded(5, "trees", 0).random(400) * 400).astype(int), minlength=400)
    tree = DecisionTreeRegressor(min_samples_split=5) if numeric else DecisionTreeClassifier()
    tree.set_params(max_depth=4).fit(values, outcome, weights * drawn)
    seen = values[drawn > 0]
    expected = tree.predict(seen) if numeric else tree.predict_proba(seen)
    np.testing.assert_allclose(forest.predict(seen), expected, atol=1e-12)


def test_the_forest_ranks_as_well_as_scikit_learns_and_calls_both_classes_alike():
    classes, new = (np.arange(300) % 6 == 0).astype(int), np.arange(1000) % 2
    table, cohort = abundances(classes), abundances(new, seed=1)
    ours = RandomForest().fit(table, Design.of_classes(classes), 0).predict(cohort)
    theirs = RandomForestClassifier(random_state=0).fit(table, classes).predict_proba(cohort)
    assert auroc(new == 1, ours[:, 1]) > auroc(new == 1, theirs[:, 1]) - 0.02
    assert theirs.argmax(axis=1).mean() < 0.2
    assert ours.argmax(axis=1).mean() == pytest.approx(0.5, abs=0.1)


def test_units_threads_and_storing_change_no_vote(tmp_path):
    classes = np.arange(90) % 3
    table, design = abundances(classes), Design.of_classes(classes)
    plain = RandomForest(30).fit(table, design, 0)
    write_result(RandomForest(30, n_jobs=2).fit(table / 2**30, design, 0), tmp_path, "forest", 1)
    tiny, cohort = read_result(Forest, tmp_path, "forest"), abundances(classes, seed=1)
    np.testing.assert_array_equal(tiny.predict(cohort / 2**30), plain.predict(cohort.toarray()))
    with pytest.raises(ValueError, match="do not form trees"):
        replace(plain, left=0 * plain.left)
    with pytest.raises(ValueError, match="missing or infinite"):
        replace(plain, shares=np.nan * plain.shares)


def test_the_forest_learns_a_site_less_when_it_is_a_confounder():
    sites = np.repeat([0, 1], 100)
    outcome = Classes(("a", "b"), (np.arange(200) % 5 == 0) ^ sites)

    def gap(design):
        votes = RandomForest().fit(abundances(sites, effect=3), design, 0)
        return np.diff(np.bincount(sites, votes.predict(abundances(sites, 1, 3))[:, 1]))[0] / 100

    assert gap(Design.of(outcome, categories=[sites])) < 0.8 * gap(Design.of(outcome))


def test_the_forest_takes_a_number_and_a_class_that_training_lacks():
    learner, amounts = RandomForest(10), np.arange(1, 61)
    table = sparse.csr_matrix(np.tril(np.full((60, 60), 100.0)))
    predicted = learner.fit(table, Design.of(Numbers(amounts * 1.0)), 0).predict(table)
    assert np.corrcoef(predicted, amounts)[0, 1] > 0.85
    design = Design.of(Classes(("a", "b", "c"), (amounts > 20).astype(int)))
    probabilities = learner.fit(table, design, 0).predict(table)
    assert list(probabilities[[0, -1]].argmax(axis=1)) == [0, 1]
    assert probabilities[:, 2].max() < 1e-9


@pytest.mark.parametrize("n_classes", [2, 3])
def test_logistic_model_is_scikit_learns_on_scaled_columns(n_classes):
    rng = np.random.default_rng(0)
    classes = np.arange(90) % n_classes
    values = 50 + rng.normal(size=(90, 3)) * [1, 5, 20] + classes[:, None]
    scaled = (values - values.mean(axis=0)) / np.sqrt(values.var(axis=0).sum())
    theirs = LogisticRegression(C=0.5, tol=1e-8).fit(scaled, classes).predict_proba(scaled)
    ours = fit_linear(values, Design.of_classes(classes), np.ones(90), np.zeros(3, int), penalty=2)
    np.testing.assert_allclose(ours.predict(values), theirs, atol=1e-4)


def test_logistic_model_gives_no_weight_to_a_mark_of_the_study():
    studies = np.repeat([0, 1], 50)
    classes = (np.arange(100) % 10 == 0) ^ studies
    values = np.column_stack([studies, classes + np.random.default_rng(0).normal(size=100)])
    design = Design.of(Classes(("a", "b"), classes), studies=studies)
    fitted = fit_linear(values, design, design.weights())
    assert fitted.coefficients[0, 1] == 0 and fitted.coefficients[1, 1] > 0
