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
    """Turns each axis so that its entry of largest magnitude is positive.

    Parameters
    ----------
    axes : ndarray
        Samples x axes.

    Returns
    -------
    ndarray
        Of the same shape.
    """
    return axes * axis_signs(axes)


def axis_names(count: int) -> list[str]:
    """Names the axes of an ordination.

    Parameters
    ----------
    count : int

    Returns
    -------
    list of str
        'Axis 1', 'Axis 2' and so on.
    """
    return [f"Axis {number}" for number in range(1, count + 1)]


def to_ordination(
    method: str,
    sample_ids: Sequence[str] | np.ndarray,
    coordinates: np.ndarray,
    eigenvalues: np.ndarray,
    proportions: np.ndarray,
) -> "OrdinationResults":
    """Makes QIIME 2's form of an ordination, with its axes oriented.

    Parameters
    ----------
    method : str
    sample_ids : sequence of str
    coordinates : ndarray
        Samples x axes.
    eigenvalues, proportions : ndarray
        One for each axis. Emperor crashes without proportions, so give zeros for none.

    Returns
    -------
    skbio.OrdinationResults
    """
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
    """Adds further samples to an ordination, after its own.

    Parameters
    ----------
    ordination : skbio.OrdinationResults
    sample_ids : ndarray
    coordinates : ndarray
        New samples x axes, on the ordination's axes as they are turned.

    Returns
    -------
    skbio.OrdinationResults
        A copy.
    """
    placed = pd.DataFrame(coordinates, sample_ids, ordination.samples.columns)
    widened = copy.copy(ordination)
    widened.samples = pd.concat([ordination.samples, placed])
    return widened


def coordinates_of(ordination: "OrdinationResults") -> pd.DataFrame:
    """Checks the sample coordinates of any plugin's ordination.

    Parameters
    ----------
    ordination : skbio.OrdinationResults

    Returns
    -------
    DataFrame
        Samples x axes, sorted by id, with the columns of `axis_names`.
    """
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
    """Reads the share of the variance on each axis.

    Parameters
    ----------
    ordination : skbio.OrdinationResults

    Returns
    -------
    ndarray
        One for each axis, and 0 where the ordination gives none.
    """
    proportions = np.zeros(ordination.samples.shape[1])
    if ordination.proportion_explained is not None:
        given = np.nan_to_num(np.asarray(ordination.proportion_explained, float))[
            : proportions.size
        ]
        proportions[: given.size] = given
    return proportions
