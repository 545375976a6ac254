"""`PropertyTreeComparison`: how far an embedding follows a phylogeny."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_parameters
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.phylogeny import TreeComparison, follows_phylogeny

PropertyTreeComparison = SemanticType("PropertyTreeComparison")


def _add_verdict(payload: Payload) -> None:
    add_parameters(payload.content["record"], shuffles="tree test")
    payload.content["follows_phylogeny"] = follows_phylogeny(payload.read("measures", pd.DataFrame))


class PropertyTreeComparisonDirFmt(ResultDirectoryFormat):
    result = TreeComparison
    migrations = (_add_verdict,)


def register(registry: Registry) -> None:
    registry.result(
        PropertyTreeComparison,
        PropertyTreeComparisonDirFmt,
        "Distances between an embedding's tree and a phylogeny, with permutation tests.",
        views={pd.DataFrame: lambda comparison: comparison.measures.reset_index()},
    )
