"""`PropertyTreeComparison`: how far an embedding follows a phylogeny."""

from dataclasses import dataclass

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.study import Record

PropertyTreeComparison = SemanticType("PropertyTreeComparison")


@dataclass(frozen=True)
class TreeComparison:
    measures: pd.DataFrame  # By measure.
    null: pd.DataFrame  # Shuffles x measures.
    n_splits: int  # The largest symmetric distance possible.
    fingerprint: str  # Of the embedding.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.measures, "measures", "value", "null_mean", "p_value")
        require_columns(self.null, "shuffles", *self.measures.index)


class PropertyTreeComparisonDirFmt(ResultDirectoryFormat):
    result = TreeComparison


def register(registry: Registry) -> None:
    registry.result(
        PropertyTreeComparison,
        PropertyTreeComparisonDirFmt,
        "Distances between an embedding's tree and a phylogeny, with permutation tests.",
        views={pd.DataFrame: lambda comparison: comparison.measures.reset_index()},
    )
