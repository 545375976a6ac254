"""An ordination as a result keeps it for its page, and what its points can be coloured by."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.linalg.ordination import axis_names
from q2_patterns.linalg.spectra import Axes
from q2_patterns.runtime.stored import stored
from q2_patterns.study import Samples


@stored
@dataclass(frozen=True)
class SampleMap:
    name: str
    coordinates: pd.DataFrame  # by id
    proportions: np.ndarray
    tree: np.ndarray | None  # Pairs of rows.

    def __post_init__(self) -> None:
        if self.tree is not None and self.tree.shape != (len(self.coordinates) - 1, 2):
            raise ValueError(f"The spanning tree of {self.name} does not fit its samples.")


def sample_map(name: str, index: pd.Index, axes: Axes) -> SampleMap:
    coordinates = pd.DataFrame(axes.coordinates, index, axis_names(axes.coordinates.shape[1]))
    return SampleMap(name, coordinates, axes.proportions, axes.tree)


def outcome_values(samples: Samples) -> np.ndarray:
    """Each sample's class by name, or its number."""
    return samples.design.labels if samples.design.numeric else samples.classes.values


def other_variables(samples: Samples) -> pd.DataFrame | None:
    """The confounders and the subjects that the user gave, by id."""
    variables = samples.confounders.set_axis(samples.index)
    if column := samples.record.subject_column:
        variables[column] = samples.labels["subjects"].values
    return variables if variables.columns.size else None
