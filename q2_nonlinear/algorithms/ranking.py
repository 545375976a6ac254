"""Ranks scored ordinations, and compares each with the best that shuffled labels reach."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from q2_nonlinear.algorithms.settings import MEASURES
from q2_patterns.results.stored import stored
from q2_patterns.stats.resampling import permutation_p

# Turns every measure so that larger is better.
_SENSE = np.array([1, 1, 1, -1])


@stored
@dataclass(frozen=True)
class Separation:
    """The last axis of `psi`, `null` and `pairs` is the measure, in the order of `MEASURES`."""

    psi: np.ndarray
    null: np.ndarray  # One row per shuffle.
    pairs: np.ndarray  # One row per pair of classes.
    pair_classes: np.ndarray  # The positive and the negative class of each.
    same_medians: np.ndarray  # For each, whether no line joins them, so that all scores tie.


def merit(separation: Separation, measure: str) -> tuple[float, ...]:
    """Sorts the best first: by `measure`, with ties settled by the other measures."""
    losses = np.round(-_SENSE * separation.psi, 12)
    if measure == "p":  # Tiny p-values differ far below any absolute rounding.
        return (float(f"{separation.psi[-1]:.10g}"), *losses)
    return (losses[MEASURES.index(measure)], *losses)


def best_null(separations: Sequence[Separation]) -> np.ndarray:
    """For each shuffle and measure, the best score of any of the ordinations."""
    return _SENSE * np.max([_SENSE * separation.null for separation in separations], axis=0)


def p_values(psi: np.ndarray, null: np.ndarray, exact: bool) -> np.ndarray:
    """For each measure, how often a shuffle does at least as well as `psi`."""
    return np.array(
        [permutation_p(s * psi[k], s * null[:, k], exact) for k, s in enumerate(_SENSE)]
    )
