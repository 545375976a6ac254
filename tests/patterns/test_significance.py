import numpy as np

from q2_patterns.design.significance import benjamini_hochberg, permutation_p, standardized


def test_ties_count_against_the_observed_value():
    null = np.array([0.1, 0.3, 0.2, 0.9])
    assert permutation_p(0.1 + 0.2, null) == 3 / 5
    assert permutation_p(np.array([0.9, 0.0]), null, exact=True).tolist() == [1 / 4, 1]


def test_benjamini_hochberg():
    p_values = np.array([0.04, 0.01, 0.03, 0.5])
    np.testing.assert_allclose(benjamini_hochberg(p_values), [0.16 / 3, 0.04, 0.16 / 3, 0.5])
    np.testing.assert_allclose(benjamini_hochberg(p_values[:2], n_tests=10), [0.2, 0.1])


def test_standardised_statistics_are_judged_by_their_own_shuffles():
    null = np.random.default_rng(0).normal([100, 0, 5], [1, 1, 0], (200, 3))
    observed, scaled = standardized(np.array([100, 4, 5]), null)
    assert observed.argmax() == 1 and observed[2] == 0
    np.testing.assert_allclose(scaled.mean(axis=0), 0, atol=0.05)
