"""The page of any network."""

import pandas as pd

from q2_nonlinear.analyses.metabolites import Multilayer
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.reports import metabolites, pc_corr
from q2_patterns.report import Answer, Section, Stat, Stats
from q2_patterns.report.network import network_blocks
from q2_patterns.report.run import cautions, record_section
from q2_patterns.results.network import Network


def page(network: Network, taxonomy: pd.Series | None) -> list[Section]:
    if isinstance(network, PCCorr):
        answer, stats = pc_corr.answer(network), pc_corr.stats(network)
        sections = pc_corr.sections(network, taxonomy)
    elif isinstance(network, Multilayer):
        answer, stats = network.summary, metabolites.stats(network)
        sections = metabolites.sections(network, taxonomy)
    else:
        answer = network.summary
        stats = [Stat("Nodes", f"{len(network.nodes):,}"), Stat("Edges", f"{len(network.edges):,}")]
        sections = [Section("Network", network_blocks(network, taxonomy))]
    opening = Section("Answer", [Answer(answer), Stats(stats), *cautions(network.record)])
    return [opening, *sections, record_section(network.record)]
