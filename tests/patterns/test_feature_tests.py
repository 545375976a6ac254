import numpy as np
import pytest
from scipy import sparse, stats

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers
from q2_patterns.inference.feature_tests import higher_in, rank_tests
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
