import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_patterns.runtime.work import seeded
from q2_patterns.stats.resampling import (
    assign_folds,
    benjamini_hochberg,
    bootstrap_weights,
    permutation_p,
    shuffle_labels,
    splits,
    subsample,
)


def one_value_per_subject(values, subjects):
    return all(np.unique(values[subjects == subject]).size == 1 for subject in set(subjects))


@given(seed=st.integers(0, 10_000), n_folds=st.integers(2, 5))
def test_folds_keep_subjects_whole_and_hold_every_class(seed, n_folds):
    rng = seeded(seed)
    subjects = np.repeat(np.arange(15), rng.integers(1, 9, 15))
    classes = subjects % 3
    folds = assign_folds(classes, subjects, n_folds, rng)
    assert one_value_per_subject(folds, subjects)
    assert [set(classes[test]) for _, test in splits(folds)] == [{0, 1, 2}] * n_folds


def test_folds_without_subjects_are_stratified_and_even():
    classes = np.repeat([0, 1], [23, 7])
    folds = assign_folds(classes, None, 5, seeded(0))
    assert np.bincount(folds).tolist() == [6] * 5
    assert np.ptp(np.bincount(folds[classes == 1])) == 1
    assert not np.array_equal(folds, assign_folds(classes, None, 5, seeded(1)))


def test_subsamples_and_bootstraps_take_whole_subjects():
    subjects = np.repeat(np.arange(10), 3)
    rows = subsample(subjects // 8, subjects, 0.5, seeded(0))
    assert np.bincount(subjects[rows] // 8).tolist() == [12, 3]
    assert one_value_per_subject(np.isin(np.arange(30), rows), subjects)
    for weights in bootstrap_weights(subjects, 30, 5, seeded(0)):
        assert weights.sum() == 30 and one_value_per_subject(weights, subjects)


@pytest.mark.parametrize(
    ("labels", "subjects", "count"),
    [
        ([0, 1] * 8, np.repeat(np.arange(8), 2), 256),
        ([0, 1] * 8, None, 12_870),
        ([0, 0, 0, 1, 1, 1], [0, 0, 1, 2, 3, 3], 6),
        ([0, 1, 0, 0, 1], [0, 0, 1, 1, 2], 4),
        ([0.5, 1.5, 2.5], None, 6),
    ],
)
def test_few_labellings_are_enumerated(labels, subjects, count):
    labels, subjects = np.array(labels), None if subjects is None else np.array(subjects)
    shuffles = shuffle_labels(labels, subjects, count, seeded(0))
    assert shuffles.exact
    assert len(np.unique(shuffles.labels, axis=0)) == len(shuffles.labels) == count
    assert (shuffles.labels == labels).all(axis=1).sum() == 1
    assert not shuffle_labels(labels, subjects, count - 1, seeded(0)).exact


def test_random_shuffles_respect_subjects():
    subjects = np.repeat(np.arange(20), 2)
    between = shuffle_labels(subjects % 2, subjects, 50, seeded(0))
    assert all(one_value_per_subject(row, subjects) for row in between.labels)
    within = shuffle_labels(np.arange(40) % 2, subjects, 50, seeded(0))
    assert (within.labels[:, ::2] != within.labels[:, 1::2]).all()
    assert len(np.unique(between.labels, axis=0)) == len(np.unique(within.labels, axis=0)) == 50


def test_ties_count_against_the_observed_value():
    null = np.array([0.1, 0.3, 0.2, 0.9])
    assert permutation_p(0.1 + 0.2, null) == 3 / 5
    assert permutation_p(np.array([0.9, 0.0]), null, exact=True).tolist() == [1 / 4, 1]


def test_benjamini_hochberg():
    p_values = np.array([0.04, 0.01, 0.03, 0.5])
    np.testing.assert_allclose(benjamini_hochberg(p_values), [0.16 / 3, 0.04, 0.16 / 3, 0.5])
    np.testing.assert_allclose(benjamini_hochberg(p_values[:2], n_tests=10), [0.2, 0.1])
