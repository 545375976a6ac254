"""The screen of a metadata file's columns."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.screen import ColumnScreen
from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry

MetadataColumnScreen = SemanticType("MetadataColumnScreen")


class MetadataColumnScreenDirFmt(ResultDirectoryFormat):
    result = ColumnScreen


def register(registry: Registry) -> None:
    registry.result(
        MetadataColumnScreen,
        MetadataColumnScreenDirFmt,
        "What each column of a metadata file is to a study, and how it goes with the microbes.",
        views={pd.DataFrame: lambda screen: screen.columns},
    )
