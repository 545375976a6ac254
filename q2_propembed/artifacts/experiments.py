"""The results of the paper's two experiments on representations."""

from dataclasses import dataclass

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.study import Record

PropertyLearningCurve = SemanticType("PropertyLearningCurve")
PropertyRobustness = SemanticType("PropertyRobustness")

CURVE_COLUMNS = ("representation", "subjects", "samples", "metric", "value", "lower", "upper")
GRID_COLUMNS = ("representation", "dimensions", "depth", "trees", "case_weight", "auroc")


@dataclass(frozen=True)
class LearningCurve:
    curve: pd.DataFrame  # The mean over draws, and the middle 80% of them.
    draws: pd.DataFrame  # representation, subjects, samples, metric, value
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.curve, "the curve", *CURVE_COLUMNS)


@dataclass(frozen=True)
class Robustness:
    grid: pd.DataFrame
    means: pd.DataFrame  # model, value, lower, upper: the AUROC averaged over the grid
    differences: pd.DataFrame  # model, baseline, value, lower, upper: of those means
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.grid, "the grid", *GRID_COLUMNS)


class PropertyLearningCurveDirFmt(ResultDirectoryFormat):
    result = LearningCurve


class PropertyRobustnessDirFmt(ResultDirectoryFormat):
    result = Robustness


def register(registry: Registry) -> None:
    registry.result(
        PropertyLearningCurve,
        PropertyLearningCurveDirFmt,
        "Held-out scores of each representation by the number of training subjects.",
        views={pd.DataFrame: lambda result: result.curve},
    )
    registry.result(
        PropertyRobustness,
        PropertyRobustnessDirFmt,
        "The held-out AUROC of each representation at each setting of the forest.",
        views={pd.DataFrame: lambda result: result.grid},
    )
