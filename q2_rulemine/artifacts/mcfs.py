"""What Monte Carlo feature selection stores beside the importances."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.artifacts.network import MCFSNetwork, NetworkDirectoryFormat, network_views
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.network import Network
from q2_patterns.results.stored import require_columns


@dataclass(frozen=True)
class RankedNetwork(Network):
    # Every feature by id, best first: importance, p_value, prevalence, higher_in.
    ranking: pd.DataFrame
    # The highest importance in each shuffle of the labels.
    null_maxima: np.ndarray

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(
            self.ranking, "features", "importance", "p_value", "prevalence", "higher_in"
        )

    @property
    def importance(self) -> pd.DataFrame:
        """The ranking as `FeatureData[Importance]` holds it."""
        return self.ranking[["importance", "p_value", "prevalence"]]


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
