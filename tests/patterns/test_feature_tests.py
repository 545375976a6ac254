import numpy as np
import pytest
from scipy import sparse, stats

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers
from q2_patterns.inference.feature_tests import chi_square_tests, higher_in, mid_ranks, rank_tests
from q2_patterns.inference.three_scores import ThreeScores
from q2_patterns.runtime.work import seeded


def tied_values(size, features=20):
    return seeded(0).integers(-2, 5, (size, features)) * (seeded(1).random((size, features)) < 0.6)


def test_statistics_equal_scipys_with_ties_zeros_and_negatives():
    values, classes, numbers = tied_values(45), np.arange(45) % 3, seeded(2).integers(9, size=45)
    by_class = rank_tests(sparse.csr_matrix(values), Design.of_classes(classes), 9, seeded(0))
    expected = [stats.kruskal(*(x[classes == c] for c in range(3)))[0] for x in values.T]
    np.testing.assert_allclose(by_class.statistics, expected)
    by_number = rank_tests(values, Design.of(Numbers(numbers * 1.0)), 9, seeded(0))
    expected = [44 * stats.spearmanr(x, numbers)[0] ** 2 for x in values.T]
    np.testing.assert_allclose(by_number.statistics, expected, atol=1e-12)


def test_a_perfect_marker_among_many_features_is_found_with_few_shuffles():
    subjects = np.repeat(np.arange(30), 2)
    values = np.c_[subjects % 2, seeded(0).random((60, 500))]
    tests = rank_tests(values, Design.of_classes(subjects % 2, subjects), 199, seeded(0))
    assert np.flatnonzero(tests.q_values <= 0.05).tolist() == [0]
    assert tests.p_values[0] == tests.q_values[0] == 1 / 200


def test_false_discoveries_stay_near_their_rate_beside_real_effects():
    classes, shares = np.arange(60) % 2, []
    for seed in range(30):
        values = seeded(seed).normal(size=(60, 200))
        values[:, :30] += classes[:, None]
        found = rank_tests(values, Design.of_classes(classes), 99, seeded(seed)).q_values <= 0.05
        shares.append((found[:30].mean(), found[30:].sum() / found.sum()))
    power, false = np.mean(shares, axis=0)
    assert power > 0.7 and false < 0.06


def test_sampling_one_class_more_often_gives_no_finding():
    subjects = np.repeat(np.arange(40), np.tile([1, 8], 20))
    values = seeded(0).random((subjects.size, 100)) < 0.2
    design = Design.of_classes(subjects % 2, subjects)
    assert rank_tests(values * 1.0, design, 199, seeded(0)).q_values.min() > 0.05


def test_higher_in_goes_by_rank_and_compares_like_with_like():
    sites = np.repeat([0, 1], 20)
    classes = (np.arange(40) % 5 == 0) ^ sites
    values = np.c_[10.0 * sites + 1 - classes, classes + 1e6 * (np.arange(40) == 1), np.ones(40)]
    design = Design.of(Classes(("a", "b"), classes), categories=[sites])
    assert higher_in(values, design).tolist() == ["a", "b", ""]
    assert higher_in(values, design.without_confounders()).tolist() == ["b", "b", ""]


@pytest.mark.parametrize(("sign", "end"), [(1, "high"), (-1, "low")])
def test_higher_in_names_an_end_of_a_number(sign, end):
    numbers = np.arange(10.0)
    assert higher_in(sign * numbers[:, None], Design.of(Numbers(numbers)), ("low", "high")) == [end]


def test_the_chi_square_tail_is_scipys():
    values, classes = tied_values(45), np.arange(45) % 3
    _, p_values = chi_square_tests(sparse.csr_matrix(values), Design.of_classes(classes))
    expected = [stats.kruskal(*(x[classes == c] for c in range(3)))[1] for x in values.T]
    np.testing.assert_allclose(p_values, expected)


def test_proportions_that_differ_only_by_rounding_are_tied_however_small():
    values = np.array([[1e-9], [2e-9], [0.1 + 0.2], [0.3]])
    assert mid_ranks(values).toarray().ravel().tolist() == [0.5, 1.5, 3, 3]


def test_three_scores_are_of_ranks_presence_and_ranks_among_carriers():
    classes, values = np.arange(45) % 2, tied_values(45)
    values[:, 1:] = np.abs(values[:, 1:])
    frame, weights = Design.of_classes(classes).frame, seeded(0).uniform(0.5, 1, 20)
    views = []
    for column in values.T:
        ranks, held = stats.rankdata(column), column != 0
        three = [ranks, held, held * (ranks - ranks[held].mean())]
        # Among negative values a zero is no absence.
        views.append(three if column.min() >= 0 else [ranks, ranks])
    scores = [[np.sqrt(44) * np.corrcoef(view, classes)[0, 1] for view in own] for own in views]

    found = ThreeScores(mid_ranks(values), frame)
    statistics = found.statistics(np.arange(20), weights)(frame.observed[None])[0]
    np.testing.assert_allclose(statistics, weights * [np.square(own).sum() for own in scores])
    # Scores are of shrunk values, and a subject's only sample is shrunk by the root of 2.
    sums = np.sqrt(2) * np.array([sum(own) for own in scores])
    np.testing.assert_allclose(found.slopes()[:, 0], sums / np.sqrt(45 * classes.var()), atol=1e-8)
