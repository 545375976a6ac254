"""`PropertyNeighbors`: each feature's nearest neighbours, and pairs worth a look."""

from dataclasses import dataclass

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.study import Record

PropertyNeighbors = SemanticType("PropertyNeighbors")


@dataclass(frozen=True)
class Neighbors:
    nearest: pd.DataFrame
    # These two need a table.
    correlated: pd.DataFrame | None
    synonyms: pd.DataFrame | None
    fingerprint: str  # Of the embedding.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.nearest, "neighbours", "feature", "neighbor", "rank", "similarity")
        for pairs in (self.correlated, self.synonyms):
            if pairs is not None:
                require_columns(pairs, "pairs", "feature", "neighbor", "similarity", "spearman")

    @property
    def closest(self) -> pd.DataFrame:
        """Each feature's nearest neighbour, by id."""
        return self.nearest[self.nearest["rank"] == 1].set_index("feature").drop(columns="rank")


class PropertyNeighborsDirFmt(ResultDirectoryFormat):
    result = Neighbors


def register(registry: Registry) -> None:
    registry.result(
        PropertyNeighbors,
        PropertyNeighborsDirFmt,
        "Each feature's nearest neighbours in property space, correlated pairs and synonyms.",
        views={pd.DataFrame: lambda neighbors: neighbors.nearest},
        metadata=lambda neighbors: neighbors.closest,
    )
