"""The frame and the draw, against dense textbook algebra."""

import numpy as np
import pytest
from scipy import linalg, sparse, stats

from q2_patterns.design.confounders import curve_of
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers, places
from q2_patterns.inference.feature_tests import explained, linear_tests
from q2_patterns.runtime.work import seeded

SUBJECTS = np.repeat(np.arange(24), np.resize([1, 2, 5], 24))
SIZE = SUBJECTS.size
SITES, AGES = SUBJECTS // 12, seeded(1).normal(size=24)[SUBJECTS]
TIMES = seeded(2).normal(size=SIZE)
VALUES = (seeded(3).normal(size=(SIZE, 6)) + seeded(4).normal(size=(24, 6))[SUBJECTS]).clip(0)
OUTCOMES = {
    "constant": Classes(("a", "b"), SUBJECTS % 2),
    "three classes": Classes(("a", "b", "c"), SUBJECTS // 3 % 3),
    "drifting": Numbers(seeded(5).normal(size=24)[SUBJECTS] + 0.5 * seeded(6).normal(size=SIZE)),
    "crossed over": Classes(("a", "b"), np.arange(SIZE) % 2),
}


def statistics(values, frame):
    return explained(sparse.csr_matrix(values), frame)(frame.observed[None])[0]


def textbook(design):
    """Generalised least squares with a correlation of a half, and the two variances."""
    same = SUBJECTS[:, None] == SUBJECTS
    shrink, mean = linalg.inv(linalg.sqrtm(np.eye(SIZE) + same)).real, same / same.sum(axis=1)
    varies = [np.ptp(design.labels[own]) > 0 for own in same]
    cells = np.eye(2)[design.confounders.cells]
    basis = linalg.orth(shrink @ np.c_[cells, design.confounders.columns, varies])
    frame = (np.eye(SIZE) - basis @ basis.T) @ shrink
    contrasts, framed = linalg.orth(frame @ design.outcome.columns), frame @ VALUES
    share = ((mean @ contrasts) ** 2).sum() / contrasts.shape[1]
    between, between_df = ((mean @ framed) ** 2).sum(axis=0), 24 - ((mean @ basis) ** 2).sum()
    within, within_df = (framed**2).sum(axis=0) - between, SIZE - basis.shape[1] - between_df
    variances = share * between / between_df + (1 - share) * within / within_df
    return ((contrasts.T @ framed) ** 2).sum(axis=0) / variances


@pytest.mark.parametrize("numbers", [[AGES], [AGES, TIMES]], ids=["by subject", "by sample"])
@pytest.mark.parametrize("outcome", OUTCOMES.values(), ids=OUTCOMES)
def test_statistics_are_those_of_generalised_least_squares(outcome, numbers):
    design = Design.of(outcome, SUBJECTS, categories=[SITES], numbers=numbers)
    np.testing.assert_allclose(statistics(VALUES, design.frame), textbook(design))
    kernel = design.frame(VALUES) @ design.frame(VALUES).T
    assert design.frame.kernel_variance(kernel) == pytest.approx(
        design.frame.variances(VALUES).sum()
    )


def test_pairs_give_the_paired_t_test_however_much_subjects_differ():
    subjects = np.repeat(np.arange(15), 2)
    values = seeded(0).normal(size=(30, 4)) + 100 * seeded(1).normal(size=(15, 4))[subjects]
    t = stats.ttest_rel(values[1::2], values[::2]).statistic
    frame = Design.of_classes(np.arange(30) % 2, subjects).frame
    np.testing.assert_allclose(statistics(values, frame), 15 * t**2 / (14 + t**2), rtol=1e-6)


def test_a_flip_mirrors_a_whole_subject_about_the_confounders_fit():
    design = Design.of(OUTCOMES["drifting"], SUBJECTS, categories=[SITES], numbers=[TIMES])
    draws, single = design.draws(50, seeded(0)), np.bincount(SUBJECTS)[SUBJECTS] == 1
    real, *drawn = draws.tested()[..., 0]
    np.testing.assert_array_equal(real, places(design.labels))
    fit = real - design.frame.residuals[:, 0]
    np.testing.assert_allclose(design.frame(fit), 0, atol=1e-9)
    for one, flips in zip(drawn, draws.flips[1:], strict=True):
        expected = np.where(flips[SUBJECTS], 2 * fit - real, real)
        np.testing.assert_allclose(one[~single], expected[~single])
        for site in (0, 1):
            assert sorted(one[single & (site == SITES)]) == sorted(real[single & (site == SITES)])
    assert 0.4 < draws.flips[1:, np.unique(SUBJECTS[~single])].mean() < 0.6


def test_few_draws_are_enumerated_and_give_exact_p_values():
    subjects, classes = np.r_[0, 0, 1, 1, 2, 2, 3, 4, 5], np.r_[0, 1, 0, 1, 0, 1, 0, 0, 1]
    design = Design.of_classes(classes, subjects)
    draws = design.draws(24, seeded(0))
    assert draws.exact and len(np.unique(draws.tested()[1:].round(9), axis=0)) == 24
    assert not design.draws(23, seeded(0)).exact
    tests = linear_tests(classes[:, None] * 1.0, draws)
    assert tests.p_values[0] == tests.q_values[0] == design.least_p == 1 / 24


def test_a_few_subjects_with_several_classes_each_are_shuffled_within():
    design = Design.of_classes(np.arange(12) % 3, np.arange(12) // 3)
    assert design.least_p == 6 / 6**4
    assert not design.draws(99, seeded(0)).flips.any()
    assert Design.of_classes(np.arange(30) % 3, np.arange(30) // 3).least_p == 2 / 2**10


def test_a_drifting_number_keeps_its_values_and_each_subjects_course_in_a_shuffle():
    subjects, visits = np.repeat(np.arange(20), 6), np.tile(np.arange(6), 20)
    numbers = seeded(0).normal(size=20)[subjects] + seeded(1).normal(size=20)[subjects] * visits
    for labels in Design.of(Numbers(numbers), subjects).shuffles(20, seeded(0)).labels:
        assert np.isin(labels, numbers).all() and abs(labels.mean() - numbers.mean()) < 0.05
        steps = np.diff(labels.reshape(20, 6), axis=1)
        assert ((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1)).all()


def test_only_subjects_with_one_label_lose_surplus_samples():
    subjects = np.repeat(np.arange(24), np.r_[[2, 6] * 10, [8] * 4])
    classes = np.where(subjects < 20, subjects % 2, np.arange(subjects.size) % 2)
    kept = Design.of_classes(classes, subjects).even_rows
    assert np.bincount(subjects[kept]).tolist() == [2] * 20 + [8] * 4


@pytest.mark.parametrize(
    ("shape", "n_columns"),
    [
        (lambda age, site: age, 1),
        (lambda age, site: age**2, 3),
        (lambda age, site: age * (2 * site - 1), 3),
    ],
    ids=["line", "curve", "slopes"],
)
def test_a_confounder_gets_the_terms_that_the_outcome_follows(shape, n_columns):
    ages, sites = places(seeded(0).normal(size=200)), np.arange(200) % 2
    follows = shape(ages, sites)
    outcome = Numbers(follows + seeded(1).normal(0, 1.5 * follows.std(), 200))
    design = Design.of(outcome, categories=[sites], numbers=[ages])
    assert design.confounders.columns.shape[1] == n_columns
    np.testing.assert_allclose(design.frame(follows), 0, atol=1e-9)


def test_an_interaction_is_blind_to_each_of_its_parts_and_to_a_shared_curve():
    classes, curve = SUBJECTS % 2, curve_of(TIMES + SUBJECTS % 2)
    draws = Design.of_classes(classes, SUBJECTS).interaction_draws(
        curve[:, :1], curve[:, 1:], 199, seeded(0)
    )
    tests = linear_tests(np.c_[classes, curve, classes * curve[:, 0]], draws)
    assert tests.statistics[:4].tolist() == [0] * 4 and tests.p_values[4] == 1 / 200


def test_an_interaction_tests_the_products_and_counts_the_subjects_that_it_flips():
    subjects, times = np.arange(15) // 3, (np.arange(15) % 3 - 1.0)[:, None]
    design = Design.of_classes(subjects % 2, subjects)
    draws = design.interaction_draws(times + (subjects == 0)[:, None], times[:, :0], 99, seeded(0))
    expected = (subjects % 2)[:, None] * times
    np.testing.assert_array_equal(draws.frame.tested, expected)
    assert (draws.description, draws.least_p) == ("all 32 possible flips of whole subjects", 2 / 32)
    assert design.interaction_draws(times, times[:, :0], 9, seeded(0)).description.startswith("9 f")


def test_rows_are_subjects_only_where_nothing_varies_within_them():
    by_subject, by_sample = (
        Design.of(OUTCOMES["constant"], SUBJECTS, numbers=[values]).frame
        for values in (AGES, TIMES)
    )
    assert (by_subject.size, by_sample.size) == (24, SIZE)


def test_the_pieces_of_the_draws_hold_each_of_them_once():
    draws = Design.of_classes(np.arange(30) % 2).draws(600, seeded(0))
    for width in (0, 100_000):
        pieces = [np.arange(601)[piece] for piece in draws.pieces(width)]
        assert np.concatenate(pieces).tolist() == list(range(601))
        assert max(map(len, pieces)) == (40 if width else 250)


def test_shrinking_can_be_undone_and_confounders_cost_their_share_of_the_subjects():
    frame = Design.of(OUTCOMES["constant"], SUBJECTS, categories=[SITES], numbers=[AGES]).frame
    np.testing.assert_allclose(frame.unshrink(frame.shrink(VALUES[:24])), VALUES[:24])
    assert frame.free_share == pytest.approx(21 / 24)
