"""`PropertyNeighbors`: each feature's nearest neighbours, and pairs worth a look."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.artifacts.migrations import add_parameters
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_propembed.analyses.neighbors import Neighbors

PropertyNeighbors = SemanticType("PropertyNeighbors")


def _add_rule(payload: Payload) -> None:
    add_parameters(payload.content["record"], synonyms="synonyms")


class PropertyNeighborsDirFmt(ResultDirectoryFormat):
    result = Neighbors
    migrations = (_add_rule,)


def register(registry: Registry) -> None:
    registry.result(
        PropertyNeighbors,
        PropertyNeighborsDirFmt,
        "Each feature's nearest neighbours in property space, correlated pairs and synonyms.",
        views={pd.DataFrame: lambda neighbors: neighbors.nearest},
        metadata=lambda neighbors: neighbors.closest,
    )
