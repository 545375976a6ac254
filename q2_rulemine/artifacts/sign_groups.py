"""Groups of samples by the signs of their coordinates."""

import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_parameters
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.sign_groups import Grouping

SignGroups = SemanticType("SignGroups", variant_of=SampleData.field["type"])


def _add_parameters(payload: Payload) -> None:
    record = payload.content["record"]
    add_parameters(record, kernel="kernel", normalization="normalisation")
    if payload.content["checks"] is not None:
        settings = record["settings"]
        record["parameters"]["resamples"] = int(settings["stability"].split()[0].replace(",", ""))
        record["parameters"]["autoscale"] = settings["autoscaled"] == "yes"


class SignGroupsDirFmt(ResultDirectoryFormat):
    result = Grouping
    migrations = (_add_parameters,)


def register(registry: Registry) -> None:
    registry.result(
        SampleData[SignGroups],
        SignGroupsDirFmt,
        "Each sample's group, by the signs of its first coordinates or by the gaps between them.",
        views={
            pd.Series: lambda grouping: grouping.labels,
            pd.DataFrame: lambda grouping: grouping.samples,
        },
        metadata=lambda grouping: grouping.samples,
    )
