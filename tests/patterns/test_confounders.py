"""The model of the confounders and the strata, against least squares and F tests done by hand."""

import numpy as np
import pytest
from scipy import stats

from q2_patterns.design import confounders, strata
from q2_patterns.design.confounders import Adjustment, adjustment_for, curve_of
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers, places
from q2_patterns.runtime.work import seeded

SIZE = 60
EACH, SITES = np.arange(SIZE), np.arange(SIZE) % 2
AGES, WEIGHTS = seeded(0).normal(size=(2, SIZE))


def left_of(values, *terms):
    model = np.column_stack(terms).astype(float)
    return values - model @ np.linalg.lstsq(model, values, rcond=None)[0]


def f_test(outcome, smaller, further):
    """The p-value of the further terms, pooled over the outcome's columns."""
    models = smaller, [*smaller, *further]
    before, after = ((left_of(outcome, *model) ** 2).sum() for model in models)
    fewer, more = (np.linalg.matrix_rank(np.column_stack(model)) for model in models)
    added, left, width = more - fewer, SIZE - more, outcome.shape[1]
    return stats.f.sf((before - after) / added / (after / left), added * width, left * width)


def test_residuals_are_those_of_least_squares():
    model, values = Adjustment(SITES, np.c_[AGES, 2 * AGES]), seeded(1).normal(size=(SIZE, 3))
    np.testing.assert_allclose(model.residuals(values), left_of(values, SITES, 1 - SITES, AGES))
    assert model.degrees_of_freedom == SIZE - 3


@pytest.mark.parametrize(("n_pure", "n_cells"), [(16, 14), (20, 2)])
def test_categories_are_crossed_while_seven_samples_in_ten_stay_comparable(n_pure, n_cells):
    # Batches of four hold both classes, but for some samples in batches that hold one.
    classes, batches = np.where(n_pure > EACH, EACH // 4 % 2, EACH % 2), (EACH // 4).clip(max=13)
    model = adjustment_for([EACH // 32, batches], [], EACH, Classes(("a", "b"), classes))
    assert model.cells.max() + 1 == n_cells
    np.testing.assert_allclose(model.residuals(np.eye(14)[batches]), 0, atol=1e-9)


def test_a_category_that_varies_within_a_subject_makes_no_cells():
    model = adjustment_for([EACH % 3], [], EACH // 6, Numbers(AGES))
    assert not model.cells.any()
    np.testing.assert_array_equal(model.columns, np.eye(3)[EACH % 3][:, 1:])


@pytest.fixture
def no_waves(monkeypatch):
    monkeypatch.setattr(confounders, "HALF_CYCLES", ())


@pytest.mark.parametrize("outcome", [Numbers(WEIGHTS), Classes(tuple("abc"), EACH % 3)])
def test_a_curve_is_taken_in_by_its_f_test(outcome, monkeypatch, no_waves):
    curve, ones = curve_of(AGES), np.ones(SIZE)
    left = np.linalg.qr(left_of(outcome.columns, ones, curve[:, 0]))[0]
    p_value = f_test(left, [ones, curve[:, 0]], [curve[:, 1:]])
    for level, n_columns in ((0.999 * p_value, 1), (1.001 * p_value, 3)):
        monkeypatch.setattr(confounders, "NEEDED", level)
        assert adjustment_for([], [AGES], EACH, outcome).columns.shape[1] == n_columns


def test_a_later_block_is_tested_beyond_those_that_were_taken_in(monkeypatch, no_waves):
    age, weight = curve_of(AGES), curve_of(WEIGHTS)
    outcome = Numbers(age[:, 1] + 0.2 * weight[:, 1] + seeded(1).normal(0, 0.1, SIZE))
    p_value = f_test(outcome.columns, [np.ones(SIZE), age, weight[:, 0]], [weight[:, 1:]])
    for level, n_columns in ((0.999 * p_value, 4), (1.001 * p_value, 6)):
        monkeypatch.setattr(confounders, "NEEDED", level)
        assert adjustment_for([], [AGES, WEIGHTS], EACH, outcome).columns.shape[1] == n_columns


def test_curves_are_taken_in_at_the_one_percent_level(no_waves):
    curve, ones, found = curve_of(AGES), np.ones(SIZE), {}
    for seed in range(60):
        outcome = Numbers(curve[:, 1] + seeded(seed).normal(0, 0.7, SIZE))
        p_value = f_test(outcome.columns, [ones, curve[:, 0]], [curve[:, 1:]])
        found[p_value] = adjustment_for([], [AGES], EACH, outcome).columns.shape[1] > 1
    assert all(taken == (p_value <= 0.01) for p_value, taken in found.items())
    assert any(0.005 < p <= 0.01 for p in found) and any(0.01 < p <= 0.02 for p in found)


@pytest.mark.parametrize(
    "follows",
    [
        places(AGES) * places(WEIGHTS),
        (places(AGES) ** 2 - 1 / 3) * (2 * SITES - 1) + places(AGES) ** 3 * SITES / 4,
        places(AGES) * ((EACH % 3 == 0) * 1.0 - (EACH % 3 == 1)),
    ],
    ids=["two numbers", "a curve in each site", "a slope in each diet"],
)
def test_an_interaction_that_the_outcome_follows_is_allowed_for(follows):
    outcome = Numbers(follows + seeded(1).normal(0, 0.02, SIZE))
    model = adjustment_for([SITES, EACH % 3], [AGES, WEIGHTS], EACH, outcome)
    assert model.residuals(follows).std() < 0.05 * follows.std()


def test_without_an_outcome_every_number_gets_its_curve():
    design = Design.of(SIZE, numbers=[AGES])
    np.testing.assert_array_equal(design.confounders.smooth_columns, curve_of(AGES))
    assert design.confounders.take(EACH[:9]).n_waves == SIZE // 8
    assert not design.strata.any() and not design.groups.any()


@pytest.mark.parametrize("has_outcome", [True, False])
@pytest.mark.parametrize("course", ["two years of seasons", "five years", "weaning"])
def test_seasons_and_steps_are_allowed_for(course, has_outcome):
    days = seeded(2).uniform(0, 730, 240)
    follows = {
        "two years of seasons": np.sin(2 * np.pi * days / 365),
        "five years": np.sin(5 * np.pi * days / 365),
        "weaning": np.tanh((days - 180) / 30),
    }[course]
    outcome = Numbers(follows + seeded(3).normal(0, 0.5, 240)) if has_outcome else None
    model = adjustment_for([], [days], np.arange(240), outcome)
    assert model.residuals(follows).var() < 0.03 * follows.var()


def test_an_outcome_that_follows_no_waves_seldom_gets_any():
    outcomes = (Numbers(AGES + seeded(seed).normal(0, AGES.std(), SIZE)) for seed in range(100))
    widths = [adjustment_for([], [AGES, WEIGHTS], EACH, one).columns.shape[1] for one in outcomes]
    assert np.mean(np.array(widths) == 2) >= 0.75


def test_waves_leave_most_of_the_subjects_and_need_values_that_a_cubic_cannot_fit():
    subjects = np.repeat(np.arange(24), 10)
    assert adjustment_for([], [seeded(2).random(24)[subjects]], subjects, None).n_waves == 3
    assert adjustment_for([], [np.arange(240) % 6], subjects, None).n_waves == 2
    assert adjustment_for([], list(seeded(2).random((3, 240))), subjects, None).n_waves == 30


def test_slopes_matter_by_an_f_test(monkeypatch):
    model, outcome = Adjustment(SITES, np.c_[AGES, WEIGHTS]), seeded(1).normal(size=(SIZE, 1))
    p_value = f_test(outcome, [SITES, 1 - SITES], [AGES, WEIGHTS])
    for level in (0.999 * p_value, 1.001 * p_value):
        monkeypatch.setattr(strata, "HINT", level)
        assert strata.slopes_matter(model, outcome) == (level > p_value)
    assert not strata.slopes_matter(Adjustment(SITES, SITES[:, None] * 1.0), outcome)


def test_strata_are_runs_of_like_expected_outcomes():
    ages = seeded(0).permutation(64) * 1.0
    design = Design.of(Numbers(ages + seeded(1).normal(0, 30, 64)), numbers=[ages])
    assert {frozenset(ages[design.strata == s] // 8) for s in range(8)} == {
        frozenset([run]) for run in range(8)
    }
