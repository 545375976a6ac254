"""What Monte Carlo feature selection stores beside the importances."""

from q2_patterns.artifacts.migrations import add_parameters
from q2_patterns.artifacts.network import MCFSNetwork, NetworkDirectoryFormat, network_views
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry
from q2_rulemine.analyses.ranking import RankedNetwork


def _add_parameters(payload: Payload) -> None:
    labels = {"normalization": "normalisation", "shuffles": "p-values", "random_state": "seed"}
    record = payload.content["record"]
    add_parameters(record, **labels)
    record["parameters"]["trees"] = record["settings"]["trees"].replace(", on ", " trees of ")


class MCFSNetworkDirFmt(NetworkDirectoryFormat):
    result = RankedNetwork
    migrations = (_add_parameters,)


def register(registry: Registry) -> None:
    registry.result(
        MCFSNetwork,
        MCFSNetworkDirFmt,
        "Features that decision trees use one below the other, with the ranking of all features.",
        views=network_views(),
        metadata=lambda network: network.ranking,
        metadata_prefix="mcfs_",
    )
