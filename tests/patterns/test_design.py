import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers, quartile_names
from q2_patterns.inference.harness import UNADJUSTED, cross_predict, pooled, repeated_folds
from q2_patterns.runtime.work import seeded


def one_value_each(values, codes):
    return all(np.unique(values[codes == code]).size == 1 for code in set(codes))


def two_classes(codes):
    return Classes(("a", "b"), np.asarray(codes, dtype=np.int64))


@given(seed=st.integers(0, 10_000), n_folds=st.integers(2, 5))
def test_folds_keep_subjects_whole_and_hold_every_class(seed, n_folds):
    rng = seeded(seed)
    subjects = np.repeat(np.arange(15), rng.integers(1, 9, 15))
    folds = Design.of_classes(subjects % 3, subjects).folds(n_folds, rng)
    assert all(not set(subjects[train]) & set(subjects[test]) for train, test in folds)
    assert [set(subjects[test] % 3) for _, test in folds] == [{0, 1, 2}] * n_folds


def test_folds_without_subjects_are_stratified_and_even():
    classes = np.repeat([0, 1], [23, 7])
    tests = [test for _, test in Design.of_classes(classes).folds(5, seeded(0))]
    assert [test.size for test in tests] == [6] * 5
    assert np.ptp([classes[test].sum() for test in tests]) == 1


def test_folds_of_a_number_each_span_its_range():
    values = np.arange(40.0)
    for _, test in Design.of(Numbers(values)).folds(5, seeded(0)):
        assert np.bincount(test // 10).tolist() == [2] * 4


def test_subsamples_and_bootstraps_take_whole_subjects():
    subjects = np.repeat(np.arange(10), 3)
    design = Design.of_classes(subjects // 8, subjects)
    rows = design.subsample(0.5, seeded(0))
    assert np.bincount(subjects[rows] // 8).tolist() == [12, 3]
    assert one_value_each(np.isin(np.arange(30), rows), subjects)
    for weights in design.bootstrap(5, seeded(0)):
        assert weights.sum() == 30 and one_value_each(weights, subjects)


@pytest.mark.parametrize(
    ("labels", "subjects", "count", "least_p"),
    [
        ([0, 1] * 8, np.repeat(np.arange(8), 2), 256, 2 / 256),
        ([0, 1] * 8, None, 12_870, 2 / 12_870),
        ([0, 0, 0, 1, 1, 1], [0, 0, 1, 2, 3, 3], 6, 2 / 6),
        ([0, 0, 0, 1, 1], None, 10, 1 / 10),
        ([0, 0, 0, 1, 1, 1] * 3, np.repeat(np.arange(3), 6), 8, 2 / 8),
        ([0.5, 1.5, 2.5], None, 6, 2 / 6),
    ],
)
def test_few_labellings_are_enumerated(labels, subjects, count, least_p):
    labels = np.array(labels)
    outcome = Numbers(labels) if labels.dtype.kind == "f" else two_classes(labels)
    design = Design.of(outcome, None if subjects is None else np.array(subjects))
    shuffles = design.shuffles(count, seeded(0))
    assert shuffles.exact and design.least_p == least_p
    assert len(np.unique(shuffles.labels, axis=0)) == len(shuffles.labels) == count
    assert (shuffles.labels == labels).all(axis=1).sum() == 1
    assert not design.shuffles(count - 1, seeded(0)).exact


def test_random_shuffles_move_the_samples_of_a_subject_and_class_together():
    subjects = np.repeat(np.arange(20), 4)
    between = Design.of_classes(subjects % 2, subjects).shuffles(50, seeded(0)).labels
    assert all(one_value_each(row, subjects) for row in between)
    periods = np.arange(80) // 2
    within = Design.of_classes(periods % 2, subjects).shuffles(50, seeded(0)).labels
    assert all(one_value_each(row, periods) for row in within)
    assert (within[:, ::4] != within[:, 2::4]).all()
    assert len(np.unique(between, axis=0)) == len(np.unique(within, axis=0)) == 50


@pytest.fixture
def confounded():
    """A site, and an age that the classes follow too."""
    sites, ages = np.arange(200) % 2, seeded(0).normal(size=200)
    classes = seeded(1).normal(ages + sites) > 0.5
    return Design.of(two_classes(classes), categories=[sites], numbers=[ages]), sites, ages


def test_shuffles_keep_the_outcomes_ties_to_the_confounders(confounded):
    design, sites, ages = confounded
    assert one_value_each(sites, design.strata) and np.bincount(design.strata).max() <= 11
    shuffled = design.shuffles(100, seeded(0)).labels
    assert (shuffled @ sites == design.labels @ sites).all()
    assert np.mean(shuffled @ ages) == pytest.approx(design.labels @ ages, rel=0.05)
    assert abs(np.mean(design.without_confounders().shuffles(100, seeded(0)).labels @ ages)) < 10


def test_weights_free_the_classes_of_the_confounders(confounded):
    design, sites, ages = confounded
    signs = 2 * design.labels - 1
    assert np.mean(signs * ages) > 0.4
    for confounder in (np.ones(200), sites, ages):
        assert abs(np.average(signs * confounder, weights=design.weights())) < 0.05


def test_contrasts_are_orthonormal_and_free_of_the_confounders(confounded):
    _, sites, ages = confounded
    design = Design.of(
        Classes(tuple("abc"), np.arange(200) % 3), categories=[sites], numbers=[ages]
    )
    for columns in design.draws(3, seeded(0)).contrasts():
        np.testing.assert_allclose(columns.T @ columns, np.eye(2), atol=1e-9)
        np.testing.assert_allclose(np.c_[sites, ages.argsort().argsort()].T @ columns, 0, atol=1e-7)


def test_a_confounder_of_no_consequence_leaves_pairs_free_to_swap():
    subjects = np.repeat(np.arange(20), 2)
    design = Design.of(two_classes(np.arange(40) % 2), subjects, numbers=[seeded(0).random(40)])
    assert design.least_p == 2 / 2**20


class Remembering:
    """Predicts whether it has met a sample's subject, and whether it knew of confounders."""

    def fit(self, data, design, seed):
        model = Remembering()
        model.predict = lambda new: np.c_[np.isin(new, data), np.full(new.size, design.adjusted)]
        return model


def test_the_harness_holds_subjects_out_and_also_fits_without_confounders():
    subjects = np.repeat(np.arange(20), 3)
    design = Design.of(two_classes(subjects % 2), subjects, categories=[subjects // 10])
    tasks = repeated_folds(design, 4, range(2), seed=0)
    folds, notes = cross_predict(
        {"model": Remembering()}, subjects, design, tasks, 0, note=lambda _, data, task: data.size
    )
    first, second = pooled(folds[::-1])
    assert first["model"].tolist() == second["model"].tolist() == [[False, True]] * 60
    assert not first[UNADJUSTED].any() and UNADJUSTED not in second
    assert notes == [60 - fold.rows.size for fold in folds]
    assert folds[0].rows.tolist() != folds[4].rows.tolist()


def test_studies_classes_and_subjects_each_weigh_the_same():
    subjects, classes = np.r_[0, 0, 0, 1, 2, 3, 4], np.r_[0, 0, 0, 0, 1, 0, 1]
    design = Design.of(two_classes(classes), subjects, studies=np.r_[0, 0, 0, 0, 0, 1, 1])
    np.testing.assert_allclose(design.weights(), np.r_[1, 1, 1, 1, 4, 4, 4] * 7 / 16)
    np.testing.assert_allclose(design.weights(by_subject=True), np.r_[1, 1, 1, 3, 6, 6, 6] * 7 / 24)


def test_a_stratum_weighs_by_the_harmonic_mean_of_its_classes():
    sites, classes = np.repeat([0, 1, 2], [4, 4, 2]), np.r_[0, 0, 1, 1, 0, 1, 1, 1, 0, 0]
    weights = Design.of(two_classes(classes), categories=[sites]).weights()
    np.testing.assert_allclose(np.bincount(sites, weights), np.r_[2, 1.5, 0] / 0.35, atol=1e-4)


def test_folds_spread_each_class_of_each_site():
    sites, classes = np.arange(60) // 30, (np.arange(60) % 30 < np.repeat([5, 25], 30))
    design = Design.of(two_classes(classes), categories=[sites])
    for seed in range(5):
        for _, test in design.folds(5, seeded(seed)):
            assert np.bincount(2 * sites[test] + classes[test]).tolist() == [5, 1, 1, 5]


@pytest.mark.parametrize(("n_pairs", "can_tell"), [(5, False), (6, True)])
def test_a_design_can_tell_if_a_perfect_difference_would_be_significant(n_pairs, can_tell):
    rows = np.arange(2 * n_pairs)
    design = Design.of_classes(rows % 2, rows // 2)
    assert design.can_tell == design.draws(9, seeded(0)).can_tell == can_tell
    assert design.most_folds == n_pairs


@pytest.mark.parametrize(
    ("classes", "subjects", "scheme"),
    [
        ([0, 1] * 10, range(20), ""),
        ([0, 0, 1, 1] * 5, np.arange(20) // 2, ", between whole subjects"),
        ([0, 1] * 10, np.arange(20) // 2, ", by flipping whole subjects whose outcome varies"),
        (
            [0, 1] * 10,
            np.r_[0, np.arange(19)],
            ", by flipping whole subjects whose outcome varies and between subjects that have one "
            "label",
        ),
    ],
)
def test_draws_say_how_they_were_made(classes, subjects, scheme):
    draws = Design.of_classes(np.array(classes), np.array(subjects)).draws(99, seeded(0))
    assert draws.description == "99 shuffles of the labels" + scheme


def test_a_design_that_allows_nothing_has_a_least_p_of_one():
    assert Design.of(Numbers(np.r_[1.0, 2.0]), np.r_[0, 0]).least_p == 1


def test_studies_of_a_number_weigh_the_same():
    design = Design.of(Numbers(np.arange(4.0)), studies=np.r_[0, 0, 0, 1])
    np.testing.assert_allclose(design.weights(), np.r_[1, 1, 1, 3] * 2 / 3)


def test_a_number_that_no_subject_changes_is_shuffled_as_it_is():
    subjects = np.repeat(np.arange(10), np.arange(1, 11) % 3 + 1)
    first = np.unique(subjects, return_index=True)[1]
    for labels in Design.of(Numbers(subjects * 1.0), subjects).shuffles(20, seeded(0)).labels:
        assert sorted(labels[first]) == list(range(10))


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([15.614727, 20.342797, 21, 22, 23, 24, 25, 31.0551], ("15.61 to 20.34", "25 to 31.06")),
        (np.arange(120_001, 120_009.0), ("120001 to 120002", "120007 to 120008")),
        (7 + np.arange(8) / 10_000, ("7 to 7.0001", "7.0006 to 7.0007")),
    ],
)
def test_quartiles_are_named_in_as_few_digits_as_tell_them_apart(values, names):
    assert quartile_names(np.array(values))[::3] == names
