"""The generator of studies, and the arithmetic of its summary."""

import itertools

import numpy as np
import pandas as pd
import pytest
import qiime2

from benchmarks.calibration import draws, summary
from benchmarks.calibration.claims import Calibrated
from benchmarks.calibration.generator.factors import KINDS, draw_factors
from benchmarks.calibration.generator.studies import draw_study
from benchmarks.calibration.user import attempt
from q2_nonlinear.actions.association import associate


def first_study(**wanted):
    return draw_study(draws.fitting_seeds("associate", range(500), wanted)[0])


def tries_with(found):
    factors = pd.DataFrame(vars(draw_factors(seed)) for seed in range(2000))
    return factors.assign(found=found(factors))


def test_every_kind_of_table_meets_every_design():
    factors = tries_with(lambda _: False)
    assert set(factors["kind"]) == set(KINDS)
    for pair in itertools.combinations(["kind", "outcome", "course", "confounders", "depth"], 2):
        assert pd.crosstab(*(factors[name] for name in pair)).to_numpy().min() >= 20


def test_planting_changes_only_the_table(shared):
    null, planted = draw_study(3), draw_study(3, planted=True)
    pd.testing.assert_frame_equal(null.metadata, planted.metadata)
    assert null.table != planted.table
    assert null.table == draw_study(3).table


def test_only_a_pair_that_is_too_often_false_is_listed():
    chance = np.random.default_rng(0).random(2000)
    assert summary.clearly_too_high(tries_with(lambda _: chance < 0.1)).empty

    def broken(factors):
        return chance < np.where(factors.eval("kind == 'rpk' and depth == 'spread'"), 0.5, 0.05)

    assert summary.clearly_too_high(tries_with(broken)).index[0] == "kind=rpk depth=spread"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Give `subjects`.", ("finished", ("differs",), ("subjects",))),
        ("Something else is wrong.", ("stopped", (), ())),
    ],
)
def test_a_stop_is_answered_if_it_names_what_the_owner_knows(shared, message, expected):
    def finds(arguments):
        if "subjects" not in arguments:
            raise ValueError(message)
        return (True,)

    action = Calibrated("nonlinear associate", finds, ("differs",), ())
    result = attempt(action, first_study(subjects="forgotten"), seed=0)
    assert (result.ending, result.findings, result.answers) == expected


def test_a_run_goes_on_where_it_stopped(shared, tmp_path):
    draws.run(tmp_path, "associate", [1], planted=False)
    draws.run(tmp_path, "associate", [1, 2], planted=False)
    assert pd.read_csv(tmp_path / "associate-null.tsv", sep="\t")["seed"].tolist() == [1, 2]


def test_the_typical_feature_is_not_corrected_for_changes_that_are_noise(shared):
    """In this null study of intensities, that correction alone made 55 features stand out."""
    study = draw_study(1053)
    known = qiime2.Metadata(study.metadata)
    design = {"confounders": known, "confounder_columns": study.confounders}
    _, effects = associate(
        study.table,
        known.get_column("outcome"),
        **(design if study.confounders else {}),
        table_kind="profile",
        permutations=199,
    )
    assert effects.discoveries.empty
