"""A small run of benchmarks/calibration, whose trials are pooled so that a fault shows.

The seeds are fixed, so chance has a say only when the product's numbers change.
"""

import functools

import pandas as pd
import pytest
from scipy.stats import binom

from benchmarks.calibration import draws, summary
from benchmarks.calibration.claims import ACTIONS
from benchmarks.calibration.listed.rows import all_rows

PROMISED_RATE, PROMISED_STOPS = 0.05, 0.01
NULL_TRIES = dict.fromkeys(ACTIONS, 40) | {
    "associate": 140,
    "classify-samples": 10,
    "regress-samples": 10,
    "mine-rules": 10,
    "score-associations": 15,
    "mcfs": 15,
    "scorecard": 20,
}
ROWS = all_rows()
each_action = pytest.mark.parametrize("action", ACTIONS)


def most_allowed(tries, rate, false_alarms):
    """The count that a true `rate` exceeds with a chance of `false_alarms` at most."""
    return binom.isf(false_alarms, tries, rate)


@functools.cache
def nulls_of(action):
    """Each action has studies of its own, since tries on one study would not be independent."""
    first = 10_000 * (1 + list(ACTIONS).index(action))
    seeds = draws.fitting_seeds(action, range(first, first + 300), {})[: NULL_TRIES[action]]
    return pd.DataFrame(draws.try_once(action, seed) for seed in seeds)


def all_nulls():
    return pd.concat(map(nulls_of, ACTIONS), ignore_index=True)


def described(tries):
    return tries.drop(columns=["planted", "seconds"]).to_string(index=False)


# Of 540 tries, 39 may be false. By the binomial distribution, that fails 1.0% of the time if the
# true rate is 5%, and 98.4% of the time if it is 10%.
def test_findings_are_rarely_false_over_all_actions(shared):
    nulls = summary.answered_nulls(all_nulls()).query("claim == action")
    false = nulls[nulls["found"]]
    assert len(false) <= most_allowed(len(nulls), PROMISED_RATE, 0.01), described(false)


# tries  allowed  fails at 5%  at 10%  at 30%  at 60%
#   140       15         0.2%     33%    100%    100%
#    40        7         0.1%      4%     94%    100%
#    20        5        0.03%      1%     58%    100%
#    10        3         0.1%      1%     35%     95%
@each_action
def test_no_one_action_is_often_false(shared, action):
    nulls = summary.answered_nulls(nulls_of(action))
    assert set(nulls["claim"]) == set(ACTIONS[action].claims), described(nulls_of(action))
    for _, own in nulls.groupby("claim"):
        false = own[own["found"]]
        assert len(false) <= most_allowed(len(own), PROMISED_RATE, 0.002), described(false)


def test_studies_that_are_not_ambiguous_rarely_stop_and_none_crashes(shared):
    nulls = all_nulls()
    stops = nulls[nulls["needless_stop"]]
    assert "crashed" not in set(stops["ending"]), described(stops.query("ending == 'crashed'"))
    assert len(stops) <= most_allowed(len(nulls), PROMISED_STOPS, 0.01), described(stops)


def test_most_planted_effects_are_found_by_associate(shared):
    """The nulls alone would pass an action that had gone nearly blind."""
    tries = pd.DataFrame(draws.try_once("associate", seed, planted=True) for seed in range(40))
    # It finds about half. This fails 0.3% of the time at 50%, and 72% at 25%.
    assert summary.by_claim(tries).groupby("claim")["found"].sum()["associate"] >= 12


def test_listed_findings_are_rarely_false(shared):
    rows = [row for row in ROWS if row.kind != "power"]
    false = [(row.action, row.study) for seed, row in enumerate(rows) if row.happens(seed, True)]
    assert len(false) <= most_allowed(len(rows), PROMISED_RATE, 0.002), false


@pytest.mark.parametrize(
    "row",
    [row for row in ROWS if row.kind == "power"],
    ids=lambda row: f"{row.action}-{row.study[:20]}",
)
def test_a_real_difference_is_found(shared, row):
    # The weakest actions find one in ten, and would miss 60 in a row 0.2% of the time.
    assert any(row.happens(seed, True) for seed in range(60))
