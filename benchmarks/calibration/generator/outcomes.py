"""Outcomes, as subjects x visits, which know of the confounders and nothing of the microbes.

Every visit has the same distribution of outcomes. Otherwise an infant's age, which the action is
not given, would tie the outcome to the microbes, and a finding would be true.
"""

import numpy as np
from scipy.stats import rankdata

from benchmarks.calibration.generator.factors import Factors

CLASS_SHARES = {
    ("two-classes", "even"): [1 / 2, 1 / 2],
    ("two-classes", "skewed"): [0.78, 0.22],
    ("three-classes", "even"): [1 / 3, 1 / 3, 1 / 3],
    ("three-classes", "skewed"): [0.55, 0.25, 0.2],
}


def draw_outcome(
    factors: Factors, level: np.ndarray, push: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Codes of classes, or a number like a BMI. `level` is a column of the subjects' own."""
    if factors.course == "crossover":
        return _crossed_over(factors, push.shape, rng)
    liability = level + push + _movement(factors, push.shape, rng)
    if factors.outcome == "number":
        skewed = factors.balance == "skewed"
        return (5 * np.exp(0.7 * liability) if skewed else 26 + 3 * liability).round(2)
    quantile = (rankdata(liability).reshape(liability.shape) - 0.5) / liability.size
    return np.searchsorted(np.cumsum(CLASS_SHARES[factors.outcome, factors.balance]), quantile)


def _movement(factors: Factors, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    if factors.course == "remeasured":
        return rng.normal(0, rng.uniform(0.03, 0.6), shape)
    if factors.course == "drifting":
        # Part of a slow wave: a trend of the subject's own, with one variance at all times.
        angle = np.linspace(0, 2, shape[1])
        return rng.normal(size=(shape[0], 2)) @ np.array([np.cos(angle), np.sin(angle)])
    return np.zeros(shape)


def _crossed_over(factors: Factors, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Each subject has every treatment, in a random order. A number is the dose taken."""
    subjects, visits = shape
    periods = 3 if factors.outcome == "three-classes" else 2
    orders = rng.random((subjects, periods)).argsort(axis=1)
    treatment = orders[:, np.arange(visits) * periods // visits]
    if factors.outcome == "number":
        return (10 + 20 * treatment + rng.normal(0, 2, shape)).round(2)
    return treatment
