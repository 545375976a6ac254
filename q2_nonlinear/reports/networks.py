"""The finding of any network."""

import pandas as pd

from q2_nonlinear.analyses.metabolites import Multilayer
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.reports import combined_networks, metabolites, pc_corr
from q2_patterns.report import Finding, Stat
from q2_patterns.report.network import network_blocks
from q2_patterns.results.network import Network


def finding(network: Network, taxonomy: pd.Series | None) -> Finding:
    if isinstance(network, PCCorr):
        return (pc_corr if network.scan else combined_networks).finding(network, taxonomy)
    if isinstance(network, Multilayer):
        return metabolites.finding(network, taxonomy)
    return Finding(
        title="The network",
        answer=network.summary,
        record=network.record,
        stats=[Stat("Nodes", f"{len(network.nodes):,}"), Stat("Edges", f"{len(network.edges):,}")],
        lead=network_blocks(network, taxonomy),
    )
