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
# The cheaper an action is, the more studies it is tried on.
NULL_TRIES = dict.fromkeys(ACTIONS, 12) | {
    **dict.fromkeys(["associate", "kruskal-wallis", "mc-mcl", "pc-corr", "separability"], 45),
    **dict.fromkeys(["mcfs", "score-associations", "scorecard"], 6),
    **dict.fromkeys(["classify-samples", "regress-samples", "mine-rules"], 3),
}
# Large, plain studies, in which the planted effects are strong.
EASY_SEEDS = (1116, 211, 6691, 10245, 9828, 9656, 2033, 1438)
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


# Of 300 tries, 23 may be false. By the binomial distribution, that fails 1.7% of the time if the
# true rate is 5%, and 90% of the time if it is 10%.
def test_findings_are_rarely_false_over_all_actions(shared):
    nulls = summary.answered_nulls(all_nulls()).query("claim == action")
    false = nulls[nulls["found"]]
    assert len(false) <= most_allowed(len(nulls), PROMISED_RATE, 0.02), described(false)


# tries  allowed  fails at 5%  at 30%  at 60%  at 90%
#    45        6         0.7%     99%    100%    100%
#    12        3         0.2%     51%     98%    100%
#     6        2         0.2%     26%     82%    100%
#     3        1         0.7%     22%     65%     97%
@each_action
def test_no_one_action_is_often_false(shared, action):
    nulls = summary.answered_nulls(nulls_of(action))
    assert not nulls.empty, described(nulls_of(action))
    for _, own in nulls.groupby("claim"):
        false = own[own["found"]]
        assert len(false) <= most_allowed(len(own), PROMISED_RATE, 0.01), described(false)


def test_studies_that_are_not_ambiguous_rarely_stop_and_none_crashes(shared):
    nulls = all_nulls()
    stops = nulls[nulls["needless_stop"]]
    assert "crashed" not in set(stops["ending"]), described(stops.query("ending == 'crashed'"))
    assert len(stops) <= most_allowed(len(nulls), PROMISED_STOPS, 0.01), described(stops)


@each_action
def test_a_planted_effect_is_found(shared, action):
    """The nulls alone would pass an action that had gone blind."""
    seeds = draws.fitting_seeds(action, EASY_SEEDS, {})
    found = (draws.try_once(action, seed, planted=True)["findings"].split() for seed in seeds)
    assert any(set(claims) == set(ACTIONS[action].claims) for claims in found)


def test_actions_that_the_generator_lacks_are_rarely_false(shared):
    rows = [row for row in all_rows() if row.kind == "null" and row.action not in ACTIONS]
    false = [(row.action, row.study) for seed, row in enumerate(rows) if row.happens(seed, True)]
    assert len(false) <= most_allowed(len(rows), PROMISED_RATE, 0.002), false
