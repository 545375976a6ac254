"""What embedding a table gives: its samples' properties, and how well its features matched."""

import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.matching import Matches
from q2_propembed.analyses.properties import Properties

EmbeddedProperties = SemanticType("EmbeddedProperties", variant_of=SampleData.field["type"])
VocabularyMatches = SemanticType("VocabularyMatches", variant_of=SampleData.field["type"])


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
