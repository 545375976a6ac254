"""The counts in docs/pitfalls.md: each wrong way beside the right one, on simulated studies."""

import re

import numpy as np
import pytest

from q2_nonlinear.actions.association import associate
from tests.support import build
from tests.support.tutorials import DOCS

STUDIES, SAMPLES, FEATURES = 20, 48, 80
IS_CASE = np.arange(SAMPLES) >= SAMPLES // 2
GROUP = build.column(np.where(IS_CASE, "case", "control"))
SUBJECT = np.arange(SAMPLES) // 6
SUBJECT_NAMES = [f"person {number}" for number in SUBJECT]


def reads(rng, shift=0, depths=2000):
    logs = np.linspace(0, -7, FEATURES) + shift + rng.normal(0, 0.7, (SAMPLES, FEATURES))
    shares = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    return rng.multinomial(np.broadcast_to(depths, SAMPLES).astype(int), shares)


def study(values, metadata=GROUP):
    return {"table": build.table(values), "metadata": metadata}


# Each of these gives a study, the arguments of the wrong way, and those of the right way.
def depth(rng):
    depths = rng.lognormal(7, 0.3, SAMPLES) * np.where(IS_CASE, 1, 5)
    return study(reads(rng, depths=depths)), {"depth": "keep"}, {}


def profile(rng):
    depths = rng.lognormal(6.5, 0.8, SAMPLES) * np.where(IS_CASE, 1, 4)
    coverage = reads(rng, depths=depths) * rng.uniform(0.5, 1.5, (SAMPLES, FEATURES))
    percentages = 100 * coverage / coverage.sum(axis=1, keepdims=True)
    known_depths = build.column(depths.round(), name="reads")
    return study(percentages), {"depth": "keep"}, {"read_depths": known_depths}


def subjects(rng):
    own_flora = rng.normal(0, 0.7, (SUBJECT.max() + 1, FEATURES))[SUBJECT]
    named = {"subjects": build.column(SUBJECT_NAMES, name="subject")}
    return study(reads(rng, own_flora)), {"independent_samples": True}, named


def drift(rng):
    def walk(n_columns):
        steps = rng.normal(0, 0.7, (SUBJECT.max() + 1, 6, n_columns))
        own_trends = rng.normal(0, 0.7, (SUBJECT.max() + 1, 1, n_columns))
        return (own_trends + steps / 2).cumsum(axis=1).reshape(SAMPLES, n_columns)

    weight = build.column(70 + walk(1).ravel(), name="weight")
    as_blocks = {"confounders": build.metadata(person=SUBJECT_NAMES), "independent_samples": True}
    named = {"subjects": build.column(SUBJECT_NAMES, name="subject")}
    return study(reads(rng, walk(FEATURES)), weight), as_blocks, named


def through_a_third_column(rng, agreement):
    """The microbes follow a column that agrees with the outcome in this share of each class."""
    agrees = np.arange(SAMPLES) % (SAMPLES // 2) < agreement * SAMPLES / 2
    is_high = agrees == IS_CASE
    shift = np.outer(is_high, rng.normal(0, 1, FEATURES))
    third = build.metadata(third=np.where(is_high, "high", "low"))
    return study(reads(rng, shift)), {"confounders": third}


def confounder(rng):
    made, allowing_for_it = through_a_third_column(rng, 0.75)
    return made, {}, allowing_for_it


def consequence(rng):
    made, allowing_for_it = through_a_third_column(rng, 0.85)
    return made, allowing_for_it, {}


PITFALLS = {
    "Read depth": depth,
    "Profiles": profile,
    "Forgotten subjects": subjects,
    "Numbers that drift": drift,
    "Confounders": confounder,
    "Consequences": consequence,
}


def finds_a_difference(**arguments):
    tests, _ = associate(**arguments, permutations=99)
    return tests.rows["p_value"].iloc[0] <= 0.05


@pytest.mark.parametrize("heading", PITFALLS)
def test_the_wrong_way_and_the_right_way_find_as_often_as_the_page_says(heading):
    found = np.zeros(2, int)
    for seed in range(STUDIES):
        made, *ways = PITFALLS[heading](np.random.default_rng(seed))
        found += [finds_a_difference(**made, **way) for way in ways]

    page = (DOCS / "pitfalls.md").read_text(encoding="utf-8")
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    claims = re.findall(rf"at (least|most) (\d+) of {STUDIES}", section)
    for count, (side, bound) in zip(found, claims, strict=True):
        assert count >= int(bound) if side == "least" else count <= int(bound), found
