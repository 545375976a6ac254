"""What Monte Carlo feature selection stores beside the importances."""

from q2_patterns.artifacts.network import MCFSNetwork, NetworkDirectoryFormat, network_views
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.ranking import RankedNetwork


class MCFSNetworkDirFmt(NetworkDirectoryFormat):
    result = RankedNetwork


def register(registry: Registry) -> None:
    registry.result(
        MCFSNetwork,
        MCFSNetworkDirFmt,
        "Features that decision trees use one below the other, with the ranking of all features.",
        views=network_views(),
        metadata=lambda network: network.ranking,
    )
