"""One study from one seed: its table and its metadata."""

from dataclasses import dataclass

import biom
import numpy as np
import pandas as pd
from scipy.stats import rankdata

from benchmarks.calibration.generator.communities import draw_communities, proportions
from benchmarks.calibration.generator.confounding import draw_confounding
from benchmarks.calibration.generator.factors import Factors, draw_factors, stream
from benchmarks.calibration.generator.measurements import draw_reads, measure
from benchmarks.calibration.generator.outcomes import draw_outcome

CLASS_NAMES = np.array(["control", "case", "other"])
FEWEST_IN_A_CLASS = 4
CHANGED_SHARE = 0.2
# Natural logs of the planted fold change. The range is wide, so that every kind of study has
# effects that it can just find.
WEAKEST, STRONGEST = 0.8, 4.0


@dataclass(frozen=True)
class DrawnStudy:
    factors: Factors
    table: biom.Table
    # By sample id: outcome, subject, reads and the confounders.
    metadata: pd.DataFrame
    confounders: list[str]


def draw_study(seed: int, planted: bool = False) -> DrawnStudy:
    """Given the confounders, the outcome says nothing of the true proportions unless `planted`.

    Planting changes nothing else: the subjects, outcome and reads are those of the null.
    """
    factors = draw_factors(seed)
    communities = draw_communities(factors, stream(seed, "communities"))
    confounding = draw_confounding(factors, communities.shape, stream(seed, "confounding"))
    level = stream(seed, "levels").normal(size=(len(communities), 1))
    outcomes = draw_outcome(factors, level, confounding.on_outcome, stream(seed, "outcomes"))
    came = _attendance(factors, level, outcomes, stream(seed, "attendance"))

    outcome, logs = outcomes[came], confounding.on_microbes[came]
    if planted:
        rng = stream(seed, "effects")
        logs = logs + np.outer(_side(outcome, rng) - 0.5, _effects(logs.shape[1], rng))
    rng = stream(seed, "reads")
    reads = draw_reads(factors.depth, factors.kind, _side(outcome, rng), rng)
    values = measure(factors.kind, proportions(communities[came] * np.exp(logs)), reads, rng)

    subjects, ids = _names(factors, came, stream(seed, "names"))
    columns = {
        "outcome": outcome if factors.outcome == "number" else CLASS_NAMES[outcome],
        "subject": subjects,
        "reads": reads,
    } | {name: column[came] for name, column in confounding.columns.items()}
    seen = np.flatnonzero(values.any(axis=0))
    table = biom.Table(values[:, seen].T, [f"taxon-{feature}" for feature in seen], ids)
    metadata = pd.DataFrame(columns, pd.Index(ids, name="id"))
    return DrawnStudy(factors, table, metadata, list(confounding.columns))


def _attendance(
    factors: Factors, level: np.ndarray, outcomes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """If uneven, subjects with a high outcome miss most visits, and the others a few."""
    if factors.repeats != "uneven":
        return np.ones(outcomes.shape, bool)
    visits = np.maximum(1, rng.binomial(outcomes.shape[1], np.where(level > 0, 0.4, 0.9)))
    came = rng.random(outcomes.shape).argsort(axis=1) < visits
    if factors.outcome != "number":
        # Nobody would test a class of two or three samples, so such a class misses no visit.
        came |= np.bincount(outcomes[came], minlength=3)[outcomes] < FEWEST_IN_A_CLASS
    return came


def _side(outcome: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """1 in one class and 0 in the others, or a number's quantile from either end."""
    if outcome.dtype.kind == "f":
        return rankdata(outcome * rng.choice([-1, 1])) / outcome.size
    return (outcome == rng.choice(np.unique(outcome))).astype(float)


def _effects(features: int, rng: np.random.Generator) -> np.ndarray:
    strength = np.exp(rng.uniform(np.log(WEAKEST), np.log(STRONGEST)))
    return strength * rng.choice([-1, 1], features) * (rng.random(features) < CHANGED_SHARE)


def _names(
    factors: Factors, came: np.ndarray, rng: np.random.Generator
) -> tuple[list[str], list[str]]:
    """The subjects and the sample ids. An id names its subject or family, as real ones do."""
    rows, visits = np.nonzero(came)
    letter = {"none": "S", "families": "F"}.get(factors.repeats, "P")
    subjects = [f"{letter}{number:03}" for number in rng.permutation(len(came))[rows] + 1]
    if factors.repeats == "none":
        return subjects, subjects
    pattern = rng.choice(["{}.{}", "{}_V{}", "gut-{}-{}", "10317.{}.t{}"])
    return subjects, [pattern.format(*parts) for parts in zip(subjects, visits + 1, strict=True)]
