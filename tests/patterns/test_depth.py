"""The one rule for read depth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from q2_patterns.data.reads import detection_floor, thin
from q2_patterns.report.design import design_methods
from q2_patterns.runtime.work import seeded
from q2_patterns.study import depth
from q2_patterns.study.common_depth import at_common_depth
from tests.support import build

CLASSES = np.array(list("ab" * 30))
USUAL = seeded(0).uniform(20_000, 40_000, 60)
SHIFTED = USUAL * np.where(CLASSES == "b", 0.1, 1)
FEATURES = [f"f{column:04}" for column in range(150)]


def reads(depths):
    return seeded(1).poisson(np.outer(depths, np.geomspace(0.07, 1e-6, 150)))


def profile(depths):
    coverage = reads(depths) * seeded(2).lognormal(0, 0.1, (60, 150))
    return (100 * coverage / coverage.sum(axis=1, keepdims=True)).round(6)


def opened(values, outcome=CLASSES, ids=None, **options):
    column = None if outcome is None else build.column(outcome, ids)
    return build.open_study(build.table(values, ids), column, **{"depth": "match"} | options)


def left_out(study):
    return [name for group in study.record.left_out if group.noun == "sample" for name in group.ids]


@pytest.mark.parametrize(
    ("p_values", "matched"),
    [((0.1, 1), True), ((1, 0.1), True), ((0.101, 0.101), False)],
)
def test_depth_is_matched_from_a_p_value_of_a_tenth(monkeypatch, p_values, matched):
    monkeypatch.setattr(depth, "p_values_of", lambda *_: p_values)
    assert (opened(reads(USUAL)).unthinned is not None) == matched


@pytest.mark.parametrize(("p_value", "allowed_for"), [(0.101, False), (0.1, True), (0.002, True)])
def test_a_profiles_limit_is_a_confounder_from_a_tenth(monkeypatch, p_value, allowed_for):
    monkeypatch.setattr(depth, "p_values_of", lambda *_: (p_value, 1))
    study = opened(profile(USUAL))
    assert study.design.adjusted == study.record.depth.allowed_for == allowed_for
    assert ("smallest proportion was a confounder" in design_methods(study.record)) == allowed_for
    assert study.unthinned is None and not study.record.depth.confounded


def test_a_profile_whose_limit_follows_the_outcome_asks_for_its_reads():
    depths = USUAL * seeded(3).lognormal(np.where(CLASSES == "b", -1.5, 0), 0.7)
    with pytest.raises(ValueError, match="`read_depths`"):
        opened(profile(depths))
    assert opened(profile(depths), depth="keep").record.depth.confounded
    study = opened(profile(depths), read_depths=build.column(depths, name="reads"))
    assert study.confounders["read depth"].tolist() == depths.tolist()
    assert study.design.adjusted and not study.record.depth.confounded


@pytest.mark.parametrize(
    ("depths", "message"),
    [
        (SHIFTED, "Read depth alone tells 'group'"),
        (np.r_[0, USUAL[1:]], "above 0.*s0000"),
        (np.r_[np.nan, USUAL[1:]], "1 sample with a blank 'reads'"),
    ],
)
def test_read_depths_that_cannot_be_used_say_why(depths, message):
    with pytest.raises(ValueError, match=message):
        opened(profile(USUAL), read_depths=build.column(depths, name="reads"))


def test_unequal_spread_is_matched():
    logs = np.linspace(-1, 1, 30).repeat(2) * np.where(CLASSES == "b", 1.5, 0.2)
    study = opened(reads(10_000 * np.exp(logs)))
    assert study.record.depth.p_value > 0.5 and study.record.depth.spread_p_value == 0.001
    one, other = (np.sort(study.totals[name == CLASSES]) for name in "ab")
    assert one == pytest.approx(other, rel=0.06)


@pytest.mark.parametrize("floor", [1, 2, 10])
def test_thinning_keeps_the_tables_own_floor(floor):
    values = reads(5 * SHIFTED)
    values[values < floor] = 0
    values[:, -30:] = floor * (seeded(0).random((60, 30)) < 0.5)
    study = opened(values)
    assert study.counts[CLASSES == "a"].data.min() == study.counts.data.min() == floor
    assert (f"counts under {floor} were set to zero" in design_methods(study.record)) == (floor > 1)


def test_a_large_count_that_recurs_by_chance_is_no_floor():
    assert detection_floor(sparse.csr_matrix([[0, 3, 900, 70, 80], [4, 900, 900, 60, 50]])) == 3


@pytest.mark.parametrize(("share", "floor"), [(1 / 3, 3), (0.1, 5)])
def test_other_units_get_a_floor_of_the_reads_that_one_thinned_read_stands_for(share, floor):
    study = opened(0.37 * reads(USUAL * np.where(CLASSES == "b", share, 1)))
    assert study.counts.data.min() == floor


def test_renaming_samples_changes_no_thinned_count():
    values = reads(SHIFTED)
    # Samples of one depth are the ones whose order could matter.
    values[:20:2, 0] += 50_000 - values[:20:2].sum(axis=1)
    names = np.array([f"x{number:02}" for number in seeded(4).permutation(60)])
    first, renamed = opened(values), opened(values, ids=names)
    assert first.record.depth == renamed.record.depth
    assert (first.counts_of(FEATURES)[names.argsort()] != renamed.counts_of(FEATURES)).nnz == 0


def test_renaming_samples_does_not_move_the_test_of_depth():
    names = [f"x{number:02}" for number in seeded(4).permutation(60)]
    assert opened(reads(USUAL)).record.depth == opened(reads(USUAL), ids=names).record.depth


def test_thinning_never_empties_a_sample():
    thinned = thin(sparse.csr_matrix([[3.0, 9, 0]]), np.array([1e-9]), 10)
    assert thinned.toarray().tolist() == [[0, 1, 0]]


def test_a_class_of_blanks_is_left_out_unless_it_is_named_or_one_of_two():
    classes, values = np.r_[["blank"] * 4, CLASSES[4:]], reads(np.r_[[40] * 4, USUAL[4:]])
    study = opened(values, classes)
    assert left_out(study) == ["s0000", "s0001", "s0002", "s0003"]
    assert study.design.class_names == ("a", "b") and study.totals.min() > 15_000
    assert not left_out(opened(values, classes, reference_class="blank"))
    assert not left_out(opened(values, classes, depth="keep"))
    assert not left_out(opened(values, [*"aaaa", *"b" * 56]))


@pytest.mark.parametrize("outcome", [CLASSES, SHIFTED + 0.5])
def test_failed_libraries_set_nobodys_depth(outcome):
    depths = SHIFTED.copy()
    depths[[1, 3]] = 30
    study = opened(reads(depths), outcome, outcome_type="auto")
    assert left_out(study) == ["s0001", "s0003"] and study.totals.min() > 1500


def test_without_an_outcome_counts_are_thinned_and_a_profile_is_adjusted():
    counted, _ = at_common_depth(opened(0.37 * reads(SHIFTED), None))
    assert counted.totals.max() < 1.2 * counted.totals.min()
    assert "thinned binomially to an expected" in design_methods(counted.record)
    profiled, _ = at_common_depth(opened(profile(SHIFTED), None))
    assert list(profiled.confounders) == ["the detection limit"] and profiled.design.adjusted


def test_a_record_without_decisions_still_says_that_it_was_thinned():
    record = opened(reads(SHIFTED)).record
    assert "binomially" in design_methods(record) and "replacement" not in design_methods(record)
    assert "without replacement" in design_methods(replace(record, decisions=()))
