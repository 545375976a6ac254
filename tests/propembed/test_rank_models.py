"""The rank kernel, the cross-study ridge, and their estimators."""

import doctest

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KernelCenterer
from sklearn.utils.estimator_checks import check_estimator

from q2_propembed import estimators
from q2_propembed.algorithms import rank_kernel
from q2_propembed.algorithms.cross_study import fit_cross_study
from q2_propembed.algorithms.ranks import Groups, fit_ranking
from q2_propembed.estimators import RankKernelClassifier, RankKernelRegressor
from tests.support.embeddings import simulated_counts

CLASSES = np.arange(120) % 2
RNG = np.random.default_rng(0)
VALUES = simulated_counts(CLASSES, effect=1) * RNG.uniform(1, 1.1, (120, 30))
TARGET = (CLASSES + RNG.normal(0, 0.3, 120))[:, None]


def ranked(values):
    ranking = fit_ranking(sparse.csr_matrix(values))
    return ranking, ranking.steps.climbed(ranking.heights, values)


@pytest.mark.parametrize("values", [VALUES, np.round(np.arcsinh(VALUES) - 1, 1)])
def test_steps_give_mid_ranks_and_hold_no_value(values):
    ranking, ranks = ranked(values)
    errors = ranks.toarray() - rankdata(values, axis=0) / 120
    assert np.abs(errors - errors.mean(axis=0)).max() < 0.05
    for column, thresholds in enumerate(
        np.split(ranking.steps.thresholds, ranking.steps.starts[1:-1])
    ):
        assert not np.isin(thresholds[thresholds != 0], values[:, column].astype(np.float32)).any()


def test_a_feature_seen_once_gets_no_step_and_one_seen_twice_only_its_presence():
    ranking, _ = ranked(np.array([[5.0, 3], [0, 7], [0, 0]]))
    assert (ranking.steps.sizes.tolist(), ranking.steps.thresholds.tolist()) == ([0, 1], [0])


def test_correlations_are_pearsons_within_groups():
    studies = np.arange(120) // 60
    shifted = VALUES + 50 * studies[:, None]
    found = Groups(studies, np.ones(120)).correlations(sparse.csr_matrix(shifted), TARGET)
    frame = pd.DataFrame(np.hstack([VALUES, TARGET]))
    centered = frame - frame.groupby(studies).transform("mean")
    np.testing.assert_allclose(found, centered.corr()[30].abs()[:30], atol=1e-9)


@pytest.mark.parametrize(("largest_part", "tolerance"), [(2000, 0.06), (40, 0.3)])
def test_the_bits_give_the_exact_kernels_predictions(monkeypatch, largest_part, tolerance):
    monkeypatch.setattr(rank_kernel, "LARGEST_PART", largest_part)
    values, relevance = sparse.csr_matrix(VALUES), np.linspace(1, 0.1, 30)
    ranking = fit_ranking(values[:80])
    model = rank_kernel.fit_rank_kernel(
        values[:80], ranking, relevance, TARGET[:80], np.ones(80), 0, 65_472, 0.5
    )
    ranks = ranking.steps.climbed(ranking.heights, values).toarray() * relevance
    distances = cdist(ranks, ranks[:80], "cityblock")
    kernel = np.exp(-distances / distances[:80].mean())
    kernel = KernelCenterer().fit(kernel[:80]).transform(kernel)
    kernel /= kernel.diagonal().mean()
    center = TARGET[:80].mean()
    exact = KernelRidge(alpha=0.5, kernel="precomputed").fit(kernel[:80], TARGET[:80] - center)
    expected = exact.predict(kernel[80:]) + center
    errors = model.scores(values[80:]) - expected
    assert np.sqrt(np.mean(errors**2)) < tolerance * expected.std()


def test_the_cross_study_ridge_is_the_dense_recipe_and_ignores_what_one_study_has():
    studies, values = np.arange(120) // 40, np.arcsinh(VALUES)
    values[studies > 0, 0] = 0
    groups, (ranking, ranks) = Groups(studies, np.ones(120)), ranked(values)
    model = fit_cross_study(sparse.csr_matrix(values), ranks, ranking, TARGET, groups, 1)
    assert model.importance[0] == 0

    blocks = (ranks.toarray() * groups.correlations(ranks, TARGET))[:, 1:], values[:, 1:]
    columns = np.hstack([b / np.sqrt(2 * groups.centered(b).var(axis=0).sum()) for b in blocks])
    slopes = Ridge(10).fit(groups.centered(columns), groups.centered(TARGET)[:, 0]).coef_
    expected = (columns - columns.mean(axis=0)) @ slopes + TARGET.mean()
    np.testing.assert_allclose(model.scores(sparse.csr_matrix(values))[:, 0], expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_rare_class_is_called_as_often_as_the_others(n_classes):
    classes = np.minimum(np.arange(240) % 8, n_classes - 1)
    new = np.arange(600) % n_classes
    fitted = RankKernelClassifier().fit(simulated_counts(classes, effect=0.8), classes)
    called = fitted.predict(simulated_counts(new, effect=0.8, seed=1))
    assert np.bincount(called) / 600 == pytest.approx(1 / n_classes, abs=0.12)
    assert (called == new).mean() > 1 / n_classes + 0.1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [RankKernelClassifier, RankKernelRegressor])
def test_estimators_pass_scikit_learns_checks_and_their_own_examples(estimator):
    check_estimator(estimator())
    example = doctest.DocTestFinder().find(estimator, globs=vars(estimators))[0]
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > 0 and outcome.failed == 0


def test_an_estimator_is_tuned_in_a_pipeline_and_takes_any_table():
    pipeline = make_pipeline(FunctionTransformer(), RankKernelRegressor())
    grid = {"rankkernelregressor__penalty": [1, 1000]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(VALUES, TARGET[:, 0])
    assert list(search.best_params_.values()) == [1]
    for table in (sparse.coo_matrix(VALUES), pd.DataFrame(VALUES).add_prefix("f")):
        predicted = RankKernelRegressor().fit(table, TARGET[:, 0]).predict(table)
        np.testing.assert_allclose(predicted, search.predict(VALUES))
