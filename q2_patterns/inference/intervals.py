"""95% intervals of held-out scores, and when one model's lead over another is clear.

A *resampled* score is an array: the score as observed, and then in each resample of the subjects.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from q2_patterns.design.design import Design

# Resampling the test samples misses how much the models vary with their training samples. In
# cross-validation each sample plays both parts, which about doubles a score's variance.
WIDENING = np.sqrt(2)
# Rules and scorecards hang on a few chosen features, and vary more. This is the factor at which
# their intervals cover 95% of the true scores in benchmarks/calibration.
UNSTABLE_WIDENING = 1.62


class Interval(NamedTuple):
    value: float
    lower: float
    upper: float


def interval(resampled: np.ndarray, widening: float) -> Interval:
    """The middle 95% of the resamples, stretched about the observed score.

    Parameters
    ----------
    resampled
        Resamples in which the score is NaN are left out.
    widening
        The factor to stretch by.

    Returns
    -------
    Interval
    """
    value, others = resampled[0], resampled[1:]
    others = others[~np.isnan(others)]
    ends = np.percentile(others, [2.5, 97.5]) if others.size else np.full(2, np.nan)
    lower, upper = value + widening * (ends - value)
    return Interval(value, lower, upper)


def cohort_widening(design: Design) -> float:
    """For one finished model, whose resamples vary too little only if the subjects are few.

    Parameters
    ----------
    design
        Of the samples that are scored.

    Returns
    -------
    float
        What parts Student's t from the normal for the smallest class, but `WIDENING` at most.
    """
    count = max(design.most_folds, 2)
    return min(stdtrit(count - 1, 0.975) / ndtri(0.975) * np.sqrt(count / (count - 1)), WIDENING)


def clear_side(leads: Sequence[np.ndarray], widening: float) -> int:
    """Whether a lead is clear in the first round of folds and in the mean, and holds in each.

    Parameters
    ----------
    leads
        For each round, one model's resampled score minus another's on the same resamples.
    widening
        As in `interval`.

    Returns
    -------
    int
        1 if the first model is clearly ahead, -1 if it is clearly behind, and otherwise 0.
    """
    first, mean = interval(leads[0], widening), interval(np.mean(leads, axis=0), widening)
    if first.lower > 0 and mean.lower > 0 and all(lead[0] > 0 for lead in leads):
        return 1
    if first.upper < 0 and mean.upper < 0 and all(lead[0] < 0 for lead in leads):
        return -1
    return 0
