"""The paper's two experiments on representations."""

from dataclasses import dataclass

import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.study import Record

CURVE_COLUMNS = ("representation", "subjects", "samples", "metric", "value", "lower", "upper")
GRID_COLUMNS = ("representation", "dimensions", "depth", "trees", "case_weight", "auroc")


@stored
@dataclass(frozen=True)
class LearningCurve:
    curve: pd.DataFrame  # The mean over draws, and the middle 80% of them.
    draws: pd.DataFrame  # representation, subjects, samples, metric, value
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.curve, "the curve", *CURVE_COLUMNS)


@stored
@dataclass(frozen=True)
class Robustness:
    grid: pd.DataFrame
    means: pd.DataFrame  # model, value, lower, upper: the AUROC averaged over the grid
    differences: pd.DataFrame  # model, baseline, value, lower, upper: of those means
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.grid, "the grid", *GRID_COLUMNS)
