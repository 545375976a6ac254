"""Coordinates to and from `OrdinationResults`, with one sign rule."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from q2_patterns.runtime.messages import counted, some_of

if TYPE_CHECKING:
    from skbio import OrdinationResults


def axis_signs(axes: np.ndarray) -> np.ndarray:
    """+1 or -1 for each column, to make its entry of largest magnitude positive."""
    sizes = np.abs(axes)
    # In symmetric data rounding would decide between the two ends, so take the first near-tie.
    leaders = (sizes >= sizes.max(axis=0) * (1 - 1e-9)).argmax(axis=0)
    return np.where(axes[leaders, np.arange(axes.shape[1])] < 0, -1.0, 1.0)


def orient(axes: np.ndarray) -> np.ndarray:
    return axes * axis_signs(axes)


def axis_names(count: int) -> list[str]:
    return [f"Axis {number}" for number in range(1, count + 1)]


def to_ordination(
    method: str,
    sample_ids: Sequence[str] | np.ndarray,
    coordinates: np.ndarray,
    eigenvalues: np.ndarray,
    proportions: np.ndarray,
) -> "OrdinationResults":
    """An oriented ordination. Emperor crashes without proportions, so every method gives some."""
    from skbio import OrdinationResults  # Slow to import, and the estimators have no use for it.

    axes = axis_names(coordinates.shape[1])
    return OrdinationResults(
        short_method_name=method,
        long_method_name=method,
        eigvals=pd.Series(eigenvalues, index=axes, dtype=float),
        samples=pd.DataFrame(orient(coordinates), index=sample_ids, columns=axes, dtype=float),
        proportion_explained=pd.Series(proportions, index=axes, dtype=float),
    )


def with_new_samples(
    ordination: "OrdinationResults", sample_ids: np.ndarray, coordinates: np.ndarray
) -> "OrdinationResults":
    """The ordination with further samples after its own, placed on its axes as they are turned."""
    placed = pd.DataFrame(coordinates, sample_ids, ordination.samples.columns)
    widened = copy.copy(ordination)
    widened.samples = pd.concat([ordination.samples, placed])
    return widened


def coordinates_of(ordination: "OrdinationResults") -> pd.DataFrame:
    """The checked sample coordinates of any plugin's ordination, sorted by id."""
    samples = ordination.samples.rename(index=str).sort_index().rename_axis("id")
    if samples.empty:
        raise ValueError("The ordination has no sample coordinates.")
    for bad, problem in (
        (samples.index.duplicated(), "that occur twice"),
        (~np.isfinite(samples.to_numpy()).all(axis=1), "with missing or infinite coordinates"),
    ):
        if bad.any():
            raise ValueError(
                f"The ordination has {counted(bad.sum(), 'sample')} {problem}. Compute it again "
                f"without them: {some_of(samples.index[bad])}."
            )
    return samples.set_axis(axis_names(samples.shape[1]), axis="columns")


def axis_shares(ordination: "OrdinationResults") -> np.ndarray:
    """A share for each axis; 0 where the ordination gives none."""
    proportions = np.zeros(ordination.samples.shape[1])
    if ordination.proportion_explained is not None:
        given = np.nan_to_num(np.asarray(ordination.proportion_explained, float))[
            : proportions.size
        ]
        proportions[: given.size] = given
    return proportions
