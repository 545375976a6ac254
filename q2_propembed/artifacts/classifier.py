"""`PropertyClassifier` and `PropertyRegressor`: fitted models as plain data."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.classifier import Classifier, Regressor

PropertyClassifier = SemanticType("PropertyClassifier")
PropertyRegressor = SemanticType("PropertyRegressor")


def _allow_no_embedding(payload: Payload) -> None:
    """Version 1 always has an embedding and never a prior, so it is read as it is."""


class PropertyClassifierDirFmt(ResultDirectoryFormat):
    result = Classifier
    migrations = (_allow_no_embedding,)


class PropertyRegressorDirFmt(ResultDirectoryFormat):
    result = Regressor


def register(registry: Registry) -> None:
    registry.result(
        PropertyClassifier,
        PropertyClassifierDirFmt,
        "A fitted classifier as plain data. As a table, the features that it rests on.",
        views={pd.DataFrame: lambda classifier: classifier.features},
        metadata=lambda classifier: classifier.features,
        metadata_prefix="classifier_",
    )
    registry.result(
        PropertyRegressor,
        PropertyRegressorDirFmt,
        "A fitted model of a number as plain data. As a table, the features that it rests on.",
        views={pd.DataFrame: lambda regressor: regressor.features},
        metadata=lambda regressor: regressor.features,
        metadata_prefix="regressor_",
    )
