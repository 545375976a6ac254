"""What embedding a table gives: its samples' properties, and how well its features matched."""

from dataclasses import dataclass

import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.study import Record

EmbeddedProperties = SemanticType("EmbeddedProperties", variant_of=SampleData.field["type"])
VocabularyMatches = SemanticType("VocabularyMatches", variant_of=SampleData.field["type"])


@dataclass(frozen=True)
class Properties:
    samples: pd.DataFrame  # By id: a column per property.
    embedding_fingerprint: str
    record: Record

    def __post_init__(self) -> None:
        if self.samples.empty or self.samples.isna().any(axis=None):
            raise ValueError("Every sample needs a value for every property.")


@dataclass(frozen=True)
class Matches:
    samples: pd.DataFrame  # By id: matched_reads and matched_features, as shares of the sample's.
    features: pd.DataFrame  # By id: matches, identity, first_match, share_of_reads.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.samples, "samples", "matched_reads", "matched_features")
        require_columns(
            self.features, "features", "matches", "identity", "first_match", "share_of_reads"
        )

    @property
    def matched_features(self) -> int:
        return int((self.features["matches"] > 0).sum())

    @property
    def median_reads(self) -> float:
        return float(self.samples["matched_reads"].median())


class EmbeddedPropertiesDirFmt(ResultDirectoryFormat):
    result = Properties


class VocabularyMatchesDirFmt(ResultDirectoryFormat):
    result = Matches


def register(registry: Registry) -> None:
    registry.result(
        SampleData[EmbeddedProperties],
        EmbeddedPropertiesDirFmt,
        "Each sample's value for each property of an embedding.",
        views={pd.DataFrame: lambda properties: properties.samples},
        metadata=lambda properties: properties.samples,
    )
    registry.result(
        SampleData[VocabularyMatches],
        VocabularyMatchesDirFmt,
        "How much of each sample an embedding or a classifier knew, and each feature's match.",
        views={pd.DataFrame: lambda matches: matches.samples},
        metadata=lambda matches: matches.samples,
    )
