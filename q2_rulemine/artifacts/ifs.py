"""The curve of incremental feature selection."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_parameters
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.selection import SelectionCurve

IFSCurve = SemanticType("IFSCurve")


def _add_parameters(payload: Payload) -> None:
    record = payload.content["record"]
    add_parameters(record, folds="folds of the curve", tolerance="tolerance in MCC")


class IFSCurveDirFmt(ResultDirectoryFormat):
    result = SelectionCurve
    migrations = (_add_parameters,)


def register(registry: Registry) -> None:
    registry.result(
        IFSCurve,
        IFSCurveDirFmt,
        "RIPPER's cross-validated MCC on the top k features, for each k.",
        views={pd.DataFrame: lambda curve: curve.points},
    )
