"""The types, format and views of networks, which two plugins share."""

from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.results.network import Network

# q2_rulemine registers and emits these; q2_nonlinear draws them.
MCFSNetwork = SemanticType("MCFSNetwork")
AssociationRuleNetwork = SemanticType("AssociationRuleNetwork")


class NetworkDirectoryFormat(ResultDirectoryFormat):
    """The base of the formats whose `result` is a `Network`, or a subclass with more fields."""

    result: ClassVar[type] = Network

    @staticmethod
    def write_exports(result: Network, folder: Path) -> None:
        (folder / "network.graphml").write_text(result.graphml(), encoding="utf-8")


def network_views() -> dict[type, Any]:
    """Lists the views of every network type.

    Returns
    -------
    dict
        The `views` of `Registry.result`.
    """
    import networkx as nx

    return {
        Network: lambda network: network,
        pd.DataFrame: lambda network: network.edges,
        nx.Graph: Network.graph,
    }
