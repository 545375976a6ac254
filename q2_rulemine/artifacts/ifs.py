"""The curve of incremental feature selection."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.selection import SelectionCurve

IFSCurve = SemanticType("IFSCurve")


class IFSCurveDirFmt(ResultDirectoryFormat):
    result = SelectionCurve


def register(registry: Registry) -> None:
    registry.result(
        IFSCurve,
        IFSCurveDirFmt,
        "RIPPER's cross-validated MCC on the top k features, for each k.",
        views={pd.DataFrame: lambda curve: curve.points},
    )
