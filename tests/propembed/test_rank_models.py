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

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes
from q2_propembed import estimators
from q2_propembed.algorithms import rank_kernel
from q2_propembed.algorithms.cross_study import fit_consensus, fit_cross_study, ranks_within_studies
from q2_propembed.algorithms.ranks import Groups, fit_rank_steps
from q2_propembed.estimators import RankKernelClassifier, RankKernelRegressor
from tests.support.embeddings import simulated_counts

CLASSES = np.arange(120) % 2
RNG = np.random.default_rng(0)
VALUES = simulated_counts(CLASSES, effect=1) * RNG.uniform(1, 1.1, (120, 30))
TARGET = (CLASSES + RNG.normal(0, 0.3, 120))[:, None]


def ranked(values):
    ranking = fit_rank_steps(sparse.csr_matrix(values), Design.of(len(values)))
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


def test_a_feature_gets_a_step_for_every_five_subjects_that_have_it():
    subjects = np.arange(60) // 3
    values = (subjects[:, None] < [4, 5, 9, 10]) * np.arange(1.0, 61)[:, None]
    steps = fit_rank_steps(sparse.csr_matrix(values), Design.of(60, subjects)).steps
    assert steps.sizes.tolist() == [0, 1, 1, 2]


def test_the_consensus_is_the_signed_square_of_a_random_effects_mean():
    studies, classes = np.repeat([0, 1], [40, 80]), (np.arange(120) % 4 == 1).astype(int)
    values = VALUES.copy()
    values[studies == 0, 0] = 0
    means, total = np.zeros(30), 0
    for rows in (studies == 0, studies == 1):
        cases, controls = classes[rows].sum(), (1 - classes[rows]).sum()
        weights = np.where(classes[rows], 1 / cases, 1 / controls)
        products = np.cov(rankdata(values[rows], axis=0).T, classes[rows], aweights=weights)
        spreads = np.sqrt(products.diagonal()[:-1] * products[-1, -1])
        precision = 1 / ((1 / cases + 1 / controls) / 4 + 0.01)
        means += precision * products[-1, :-1] / np.where(spreads > 1e-9, spreads, np.inf)
        total += precision
    design = Design.of(Classes(("a", "b"), classes), studies=studies)
    found = fit_consensus(ranks_within_studies(sparse.csr_matrix(values), studies), design)
    np.testing.assert_allclose(found, means / total * abs(means / total), atol=1e-12)


def test_the_ridge_and_the_consensus_count_the_same():
    values, (ranking, ranks) = sparse.csr_matrix(np.arcsinh(VALUES)), ranked(np.arcsinh(VALUES))
    groups, consensus = Groups(np.arange(120) // 40, np.ones(120)), np.linspace(-1, 1, 30)
    ridge, both = (
        fit_cross_study(values, ranks, ranking, np.eye(2)[CLASSES], groups, 1, given).scores(values)
        for given in (None, consensus)
    )
    parts = ridge[:, 1], ranks @ consensus
    expected = sum(part / groups.centered(part).std() for part in parts)
    assert np.corrcoef(both[:, 1], expected)[0, 1] == pytest.approx(1)
    assert groups.centered(both[:, 1]).std() == pytest.approx(groups.centered(parts[0]).std())


def test_a_prior_is_an_offset_and_one_more_term_of_the_kernel():
    values, prior = sparse.csr_matrix(VALUES), 7 + 3 * TARGET[:, 0]
    ranking = fit_rank_steps(values[:20], Design.of(20))
    model = rank_kernel.fit_rank_kernel(
        values[:20],
        ranking,
        np.ones(30),
        np.eye(2)[CLASSES[:20]],
        np.ones(20),
        0,
        65_472,
        1,
        prior[:20],
    )
    ranks = ranking.steps.climbed(ranking.heights, values).toarray()
    distances = cdist(ranks, ranks[:20], "cityblock")
    kernel = np.exp(-distances / distances[:20].mean())
    kernel = KernelCenterer().fit(kernel[:20]).transform(kernel)
    s = (prior - prior[:20].mean()) / prior[:20].std()
    kernel = kernel / kernel.diagonal().mean() + 0.1 * np.outer(s, s[:20])
    duals = np.linalg.solve(kernel[:20] + np.eye(20), CLASSES[:20] - 0.5 - 0.1 * s[:20])
    expected = 0.5 + 0.1 * s + kernel @ duals
    np.testing.assert_allclose(model.scores(values, prior)[:, 1], expected, atol=0.01)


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
    ranking = fit_rank_steps(values[:80], Design.of(80))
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
