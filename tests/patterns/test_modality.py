import numpy as np
import pytest

from q2_patterns.design.design import Design
from q2_patterns.inference.dip import dip
from q2_patterns.inference.modality import check_modality


def groups_exist(scores, subjects=None):
    return check_modality(scores, Design.of(len(scores), subjects), 0).groups_exist


def test_the_dip_has_its_known_values():
    assert dip(np.repeat([0.0, 1], 9)) == pytest.approx(1 / 4)
    assert dip(np.arange(10.0)) == pytest.approx(1 / 20)
    # As R's diptest gives it.
    assert dip(np.array([1, 2, 3, 4, 10, 11, 13, 20, 21, 21.5])) == pytest.approx(0.1242857)


@pytest.mark.parametrize("cloud", ["normal", "exponential"])
def test_one_cloud_has_no_groups(cloud):
    draw = getattr(np.random.default_rng(0), cloud)
    assert not any(groups_exist(draw(size=(100, 2))) for _ in range(10))


@pytest.mark.parametrize("axis", [0, 1])
def test_a_gap_on_either_axis_is_found(axis):
    scores = np.random.default_rng(0).normal(size=(100, 2))
    scores[:50, axis] += 5
    assert groups_exist(scores)


def test_subjects_are_no_groups_but_groups_within_them_are():
    rng, subjects = np.random.default_rng(0), np.arange(120) // 20
    people = rng.normal(size=(6, 2))[subjects] + rng.normal(0, 0.02, (120, 2))
    assert groups_exist(people) and not groups_exist(people, subjects)
    assert groups_exist(people + 12 * (np.arange(120) % 2)[:, None], subjects)
