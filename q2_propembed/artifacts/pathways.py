"""`PropertyPathwayCorrelations`: the pathways that each property follows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.study import Record

PropertyPathwayCorrelations = SemanticType("PropertyPathwayCorrelations")


@dataclass(frozen=True)
class PathwayLinks:
    """The tests of one set of axes: an embedding's properties, or PCA loadings."""

    pairs: pd.DataFrame
    properties: pd.DataFrame  # By property: its best pathway, and the variance explained.
    n_rows: int  # Features or genomes.
    rank: int
    # The median over properties of the largest |r|.
    typical_r: float
    null_typical_r: np.ndarray
    mantel_r: float
    null_mantel_r: np.ndarray
    mantel_p: float
    published_mantel_p: float

    def __post_init__(self) -> None:
        tests = ("pathway", "r", "p_value", "q_value")
        require_columns(self.pairs, "pairs", "property", *tests, "significant")
        require_columns(
            self.properties, "properties", *tests, "n_pathways", "r_squared", "adjusted_r_squared"
        )

    @property
    def significant(self) -> pd.DataFrame:
        """The significant pairs, strongest first."""
        found = self.pairs[self.pairs["significant"]]
        return found.sort_values("r", key=np.abs, ascending=False, kind="stable")


@dataclass(frozen=True)
class PathwayCorrelations:
    links: PathwayLinks
    pca_links: PathwayLinks | None
    max_q: float
    fingerprint: str  # Of the embedding.
    record: Record


class PropertyPathwayCorrelationsDirFmt(ResultDirectoryFormat):
    result = PathwayCorrelations


def register(registry: Registry) -> None:
    registry.result(
        PropertyPathwayCorrelations,
        PropertyPathwayCorrelationsDirFmt,
        "The correlation of each property with each pathway, and its permutation test.",
        views={pd.DataFrame: lambda correlations: correlations.links.pairs},
    )
