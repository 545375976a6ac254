"""`PropertyClassifier`: a fitted model, with all that it needs to score another cohort."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.classifier import Classifier

PropertyClassifier = SemanticType("PropertyClassifier")


class PropertyClassifierDirFmt(ResultDirectoryFormat):
    result = Classifier


def register(registry: Registry) -> None:
    registry.result(
        PropertyClassifier,
        PropertyClassifierDirFmt,
        "A fitted classifier as plain data. As a table, the features that it rests on.",
        views={pd.DataFrame: lambda classifier: classifier.features},
        metadata=lambda classifier: classifier.features,
    )
