"""The curve of incremental feature selection."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.study import Record

IFSCurve = SemanticType("IFSCurve")


@dataclass(frozen=True)
class SelectionCurve:
    points: pd.DataFrame  # n_features, mcc, accuracy, mean_rules, optimum, chosen
    # The ids of the features that were tried, best first.
    features: np.ndarray
    # The MCC of random subsets of the chosen size, and the share that reach the chosen one's.
    random_mcc: np.ndarray
    p_value: float
    record: Record

    def __post_init__(self) -> None:
        scores, marks = ("n_features", "mcc", "accuracy", "mean_rules"), ("optimum", "chosen")
        require_columns(self.points, "points", *scores, *marks)
        if any(self.points[mark].sum() != 1 for mark in marks):
            raise ValueError("One point must be the optimum, and one the chosen one.")

    @property
    def optimum(self) -> pd.Series:
        return self.points[self.points["optimum"]].iloc[0]

    @property
    def chosen(self) -> pd.Series:
        return self.points[self.points["chosen"]].iloc[0]


class IFSCurveDirFmt(ResultDirectoryFormat):
    result = SelectionCurve


def register(registry: Registry) -> None:
    registry.result(
        IFSCurve,
        IFSCurveDirFmt,
        "RIPPER's cross-validated MCC on the top k features, for each k.",
        views={pd.DataFrame: lambda curve: curve.points},
    )
