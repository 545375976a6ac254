"""The finding of any network."""

from dataclasses import replace

import pandas as pd

from q2_nonlinear.analyses.metabolites import Multilayer
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.reports import combined_networks, metabolites, pc_corr
from q2_patterns.report import Finding, Stat
from q2_patterns.report.naming import gap_note
from q2_patterns.report.network import network_blocks
from q2_patterns.results.network import Network


def finding(network: Network, taxonomy: pd.Series | None) -> Finding:
    if isinstance(network, PCCorr):
        found = (pc_corr if network.scan else combined_networks).finding(network, taxonomy)
        features = network.tested.index
    elif isinstance(network, Multilayer):
        found = metabolites.finding(network)
        features = network.nodes.index.difference(network.metabolites.index)
    else:
        found = _plain(network, taxonomy)
        features = network.nodes.get("feature", network.nodes.index)
    return replace(found, trust=[*found.trust, *gap_note(filter(None, features), taxonomy)])


def _plain(network: Network, taxonomy: pd.Series | None) -> Finding:
    return Finding(
        title="The network",
        answer=network.summary,
        record=network.record,
        stats=[Stat("Nodes", f"{len(network.nodes):,}"), Stat("Edges", f"{len(network.edges):,}")],
        lead=network_blocks(network, taxonomy),
    )
