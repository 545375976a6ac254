"""`FeatureData[PropertyEmbedding]`: a vector of properties for each feature."""

import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.embedding import Embedding, imported_embedding

PropertyEmbedding = SemanticType("PropertyEmbedding", variant_of=FeatureData.field["type"])


class PropertyEmbeddingDirFmt(ResultDirectoryFormat):
    result = Embedding


def register(registry: Registry) -> None:
    registry.result(
        FeatureData[PropertyEmbedding],
        PropertyEmbeddingDirFmt,
        "A vector of properties for each feature, and the features' sequences if they are known.",
        views={pd.DataFrame: lambda embedding: embedding.frame},
        metadata=lambda embedding: embedding.frame,
    )
    registry.transformer(
        pd.DataFrame,
        PropertyEmbeddingDirFmt,
        lambda frame: PropertyEmbeddingDirFmt.holding(imported_embedding(frame)),
    )
