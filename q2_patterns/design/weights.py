"""What each sample weighs when a model is fitted, for `Design.weights`."""

from typing import TYPE_CHECKING

import numpy as np

from q2_patterns.design.codes import crossed, varies_within
from q2_patterns.design.outcomes import Classes

if TYPE_CHECKING:
    from q2_patterns.design.design import Design

# A sample with nothing to be compared with weighs next to nothing, but its class stays known.
UNMATCHED_WEIGHT = 1e-6


def fitting_weights(design: "Design", by_subject: bool) -> np.ndarray:
    weights = np.ones(design.size)
    if by_subject:
        weights /= np.bincount(design.spells)[design.spells]
    if isinstance(design.outcome, Classes):
        cells = crossed(design.strata, design.labels)
        weights /= np.bincount(cells, weights)[cells]
        if design.adjusted:
            # A stratum says as much as its smallest classes allow.
            scarcity = np.bincount(design.strata, weights / np.bincount(cells)[cells])
            mixed = varies_within(design.strata, design.labels)
            weights *= np.where(mixed, 1, UNMATCHED_WEIGHT) / scarcity[design.strata]
    if design.studies is not None:
        weights /= np.bincount(design.studies, weights)[design.studies]
    return weights / weights.mean()
