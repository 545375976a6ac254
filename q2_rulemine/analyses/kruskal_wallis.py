"""Kruskal-Wallis tests of every feature between classes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.study import Record


@stored
@dataclass(frozen=True)
class RankTests:
    # By id, the highest statistic first: statistic, p_value, q_value, higher_in and, beside
    # `null`, null_p_value.
    features: pd.DataFrame
    samples: pd.DataFrame  # By id: class.
    top_features: pd.DataFrame  # By id, best first: unit.
    top_values: np.ndarray  # Samples x top features.
    # Whether the classes were made from the same data.
    descriptive: bool
    # The share of the varying features with a chi-square p below 0.05.
    significant_share: float
    # As in `GroupChecks`.
    null: pd.DataFrame | None
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.features, "features", "statistic", "p_value", "q_value", "higher_in")
        require_columns(self.samples, "samples", "class")
        require_columns(self.top_features, "top features", "unit")
        if self.top_values.shape != (len(self.samples), len(self.top_features)):
            raise ValueError("Each top feature must have a value for each sample.")
