"""Carries a learning curve on past the subjects at hand.

For two normal classes, a score that is learned from n subjects parts them by d standard deviations,
where 1 / d² = floor + noise / n, and its AUROC is Φ(d / √2). The floor is what no number of
subjects can lower.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import ndtr, ndtri

# Keeps d finite for a curve that is perfect throughout.
LEAST = 1e-9


@dataclass(frozen=True)
class GrowthLaw:
    floor: float
    noise: float

    def auroc(self, subjects: float | np.ndarray) -> np.ndarray:
        return ndtr(1 / np.sqrt(2 * (self.floor + self.noise / subjects)))

    def subjects_for(self, auroc: float) -> float:
        """Infinite if the curve never gets there."""
        room = 1 / (2 * ndtri(auroc) ** 2) - self.floor if auroc < 1 else 0
        return self.noise / room if room > 0 else np.inf


def fit_growth(subjects: np.ndarray, aurocs: np.ndarray) -> GrowthLaw:
    """By least squares on the AUROCs of draws of these sizes."""
    fitted = least_squares(
        lambda terms: GrowthLaw(*terms).auroc(subjects) - aurocs,
        x0=(1, subjects.min()),
        bounds=(LEAST, np.inf),
        x_scale=(1, subjects.min()),
    )
    return GrowthLaw(*fitted.x)
