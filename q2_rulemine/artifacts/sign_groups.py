"""Groups of samples by the signs of their coordinates."""

import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.sign_groups import Grouping

SignGroups = SemanticType("SignGroups", variant_of=SampleData.field["type"])


class SignGroupsDirFmt(ResultDirectoryFormat):
    result = Grouping


def register(registry: Registry) -> None:
    registry.result(
        SampleData[SignGroups],
        SignGroupsDirFmt,
        "Each sample's group, by the signs of its first coordinates.",
        views={
            pd.Series: lambda grouping: grouping.labels,
            pd.DataFrame: lambda grouping: grouping.samples,
        },
        metadata=lambda grouping: grouping.samples,
    )
