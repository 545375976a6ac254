"""Groups subjects that are alike in their confounders, so that shuffles keep those as they are."""

import numpy as np
from scipy.special import fdtrc

from q2_patterns.design.codes import members
from q2_patterns.design.confounders import Adjustment
from q2_patterns.design.significance import HINT

# Halving leaves strata of about eight subjects. Wider ones let a confounder through.
LARGEST_STRATUM = 11


def cut_strata(confounders: Adjustment, outcome: np.ndarray) -> np.ndarray:
    """Cuts each cell into strata in which the confounders predict a like `outcome` (columns).

    Parameters
    ----------
    confounders
        Their model, on these rows.
    outcome
        Rows x columns.

    Returns
    -------
    np.ndarray
        A code for each row.
    """
    cells, expected = confounders.cells, outcome - confounders.residuals(outcome)
    strata = np.zeros(cells.size, dtype=np.int64)
    waiting, count = members(cells), 0
    while waiting:
        rows = waiting.pop()
        lower = _lower_half(expected[rows]) if rows.size > LARGEST_STRATUM else None
        if lower is None:
            strata[rows], count = count, count + 1
        else:
            waiting += [rows[lower], rows[~lower]]
    return strata


def _lower_half(points: np.ndarray) -> np.ndarray | None:
    """Along the column that spreads most, keeping ties together; None if all are tied."""
    places = np.round(points[:, np.round(points.var(axis=0), 12).argmax()], 9)
    levels, counts = np.unique(places, return_counts=True)
    if levels.size == 1:
        return None
    return places <= levels[np.abs(counts.cumsum()[:-1] - places.size / 2).argmin()]


def slopes_matter(model: Adjustment, outcome: np.ndarray) -> bool:
    """Whether the model's columns predict `outcome` beyond its cells, by an F test."""
    by_cells = Adjustment(model.cells, model.columns[:, :0])
    left = model.degrees_of_freedom
    slopes = by_cells.degrees_of_freedom - left
    if not slopes or not left:
        return False
    before, after = ((each.residuals(outcome) ** 2).sum() for each in (by_cells, model))
    return bool(fdtrc(slopes, left, (before - after) / slopes * left / max(after, 1e-12)) <= HINT)
