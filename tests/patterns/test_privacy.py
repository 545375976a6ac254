"""No summary in a stored model rests on fewer than five subjects."""

import numpy as np
import pytest

from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Numbers
from q2_patterns.design.privacy import outcome_limits, widely_held
from q2_patterns.study.sharing import shareable
from q2_patterns.study.training_table import TrainingTable
from tests.support import build

SUBJECTS = np.arange(40) // 2


def counts():
    """Feature j of the last eight is in both samples of j + 1 subjects."""
    rng = np.random.default_rng(0)
    held = SUBJECTS[:, None] <= np.arange(8)
    return np.hstack([rng.poisson(100, (40, 4)), held * rng.integers(1, 90, (40, 8))])


def test_subjects_are_counted_and_not_samples():
    design = Design.of(40, SUBJECTS)
    assert widely_held(counts()[:, 4:], design).tolist() == [False] * 4 + [True] * 4


@pytest.mark.parametrize("pool_is_wide", [True, False])
def test_rare_features_share_one_mean(pool_is_wide):
    values = counts()
    if pool_is_wide:
        values[:, 4] = values[::-1, 4]
    study = build.open_study(build.table(values), subjects=build.column(SUBJECTS, name="who"))
    true = (values / values.sum(axis=1, keepdims=True)).mean(axis=0)
    true[4:8] = true[4:8].mean() if pool_is_wide else 0
    np.testing.assert_allclose(TrainingTable.of(study).read_shares, true)


def test_a_numbers_limits_are_means_of_five_subjects():
    design = Design.of(Numbers(np.arange(40.0)), SUBJECTS)
    assert outcome_limits(design) == (np.mean([0, 2, 4, 6, 8]), np.mean([31, 33, 35, 37, 39]))


def test_a_models_record_names_no_sample_subject_level_or_outcome():
    ages = np.random.default_rng(1).uniform(20, 80, 40).round(3)
    study = build.open_study(
        build.table(counts()),
        build.column(np.r_[np.nan, ages[1:]], name="age"),
        build.column([f"Ms {who}" for who in SUBJECTS], name="who"),
        confounders=build.metadata(home=[f"house {who // 2}" for who in SUBJECTS]),
        outcome_type="numeric",
        missing_samples="ignore",
    )
    record = study.record.noting(cautions=["The model's worst are 's0007' and 'Ms 3' of 'age'."])
    secrets = ["s0000", "s0007", "Ms 3", "house 1", f"{ages[1:].max():.4g}"]
    assert all(secret in repr(record) for secret in secrets)
    shared = shareable(record, study)
    assert [secret for secret in secrets if secret in repr(shared)] == []
    assert shared.cautions[-1] == "The model's worst are withheld and withheld of 'age'."
    assert [len(group.ids) for group in shared.left_out] == [1]
    assert "sharing" not in shared.settings


def test_a_study_too_small_to_hide_anyone_says_so():
    study = build.open_study(
        build.table(counts()), build.column((np.arange(40) < 3) * 1, name="ill")
    )
    assert "Do not share" in shareable(study.record, study).settings["sharing"]
