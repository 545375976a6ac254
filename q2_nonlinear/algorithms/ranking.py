"""Ranks scored ordinations, and compares each with the best that shuffled labels reach."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from q2_nonlinear.algorithms.settings import MEASURES
from q2_patterns.design.significance import SIGNIFICANT, permutation_p, standardized
from q2_patterns.runtime.stored import stored

# Where the last axis of scores has the one measure for which smaller is better, if it has it.
_P = np.s_[..., MEASURES.index("p") :]
# A smaller gain in PSI-ROC or R² moves under one pair of samples in twenty, which no eye sees.
VISIBLE_GAIN = 0.05


@stored
@dataclass(frozen=True)
class Separation:
    """The last axis of `psi`, `null` and `pairs` is the measure, in the order of `MEASURES`.

    A number has one measure, and no pairs.
    """

    psi: np.ndarray
    null: np.ndarray  # One row per shuffle.
    pairs: np.ndarray  # One row per pair of classes.
    pair_classes: np.ndarray  # The positive and the negative class of each.
    same_medians: np.ndarray  # For each, whether no line joins them, so that all scores tie.

    @classmethod
    def of_number(cls, observed: float, null: np.ndarray) -> "Separation":
        no_pairs = np.empty((0, 1)), np.empty((0, 2), np.int64), np.empty(0, bool)
        return cls(np.array([observed]), null[:, np.newaxis], *no_pairs)


def merit(separation: Separation, measure: int) -> tuple[float, ...]:
    """Sorts the best first: by one measure, with ties settled by the others."""
    losses = np.round(-_larger_is_better(separation.psi), 10)
    return (losses[measure], *losses)


def best_null(separations: Sequence[Separation]) -> np.ndarray:
    """For each shuffle and measure, the best score of any of the ordinations."""
    nulls = np.array([separation.null for separation in separations])
    return np.take_along_axis(nulls, _larger_is_better(nulls).argmax(axis=0)[np.newaxis], 0)[0]


def clearly_better(ranked: Sequence[Separation], other: Separation) -> bool:
    """Whether the first of `ranked` gains visibly on `other`, and more than a search would.

    The gain is in PSI-ROC or R², whichever measure ranks.
    """
    gain = ranked[0].psi[0] - other.psi[0]
    by_chance = best_null(ranked)[:, 0] - other.null[:, 0]
    return bool(gain >= VISIBLE_GAIN and permutation_p(gain, by_chance) <= SIGNIFICANT)


def p_values(
    separations: Sequence[Separation], exact: bool, stratified: bool = False
) -> np.ndarray:
    """For each ordination (rows) and measure, how often a shuffle does as well in any of them.

    Shuffles that are `stratified` by confounders give each ordination a chance level of its own,
    and the highest would hide the others, so each is then put on the scale of its shuffles. None
    is given a smaller p-value than one that scores better.
    """
    observed = _larger_is_better(np.array([separation.psi for separation in separations]))
    nulls = _larger_is_better(np.stack([separation.null for separation in separations], axis=1))
    found = np.empty_like(observed)
    for measure, scores in enumerate(observed.T):
        null = nulls[..., measure]
        scaled, null = standardized(scores, null) if stratified else (scores, null)
        alone = permutation_p(scaled, null.max(axis=1), exact)
        order = np.lexsort((alone, -scores.round(10)))
        found[order, measure] = np.maximum.accumulate(alone[order])
    return found


def _larger_is_better(scores: np.ndarray) -> np.ndarray:
    turned = scores.copy()
    turned[_P] = -np.log(np.maximum(scores[_P], 1e-300))
    return turned
