"""Studies over time: whether the groups change differently."""

import numpy as np
import pandas as pd

from q2_patterns.design.codes import varies_within
from q2_patterns.design.confounders import curve_of
from q2_patterns.design.design import Design
from q2_patterns.design.draws import Draws


def draws_of_change(
    times: pd.Series, design: Design, permutations: int, rng: np.random.Generator
) -> Draws:
    """For testing the product of the outcome and the rank of time."""
    followed = varies_within(design.subjects, times.to_numpy())
    curve = curve_of(times.to_numpy())
    # A curve that all subjects share gives different slopes to those seen at different times.
    draws = design.interaction_draws(curve[:, :1], curve[:, 1:], permutations, rng)
    if np.unique(design.labels[followed]).size < 2 or not draws.frame.n_contrasts:
        raise ValueError(
            "Give `subjects`, or name the time among the `confounders` instead. `time` needs "
            f"subjects that were sampled at two or more values of {times.name!r}, in at least two "
            "groups."
        )
    return draws
