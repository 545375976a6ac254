"""The results of the paper's two experiments on representations."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.learning_curve import LearningCurve
from q2_propembed.analyses.robustness import Robustness

PropertyLearningCurve = SemanticType("PropertyLearningCurve")
PropertyRobustness = SemanticType("PropertyRobustness")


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
