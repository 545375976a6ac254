"""The page of any network."""

import pandas as pd

from q2_nonlinear.artifacts.networks import Enrichment, Multilayer, PCCorr
from q2_nonlinear.reports import metabolites, pc_corr
from q2_patterns.artifacts.network import Network
from q2_patterns.report import Answer, Section, Stat, Stats, write_page
from q2_patterns.report.network import network_blocks
from q2_patterns.report.run import cautions, record_section


def plot_network(output_dir: str, network: Network, taxonomy: pd.Series = None) -> None:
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
    write_page(output_dir, network.title, [opening, *sections, record_section(network.record)])


def plot_enrichment(output_dir: str, enrichment: Enrichment, taxonomy: pd.Series = None) -> None:
    plot_network(output_dir, enrichment, taxonomy)
