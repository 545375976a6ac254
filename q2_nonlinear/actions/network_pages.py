"""`plot-network` and `plot-enrichment`."""

import pandas as pd

from q2_nonlinear.analyses.enrichment import Enrichment
from q2_nonlinear.artifacts.networks import (
    MetabolitePathwayEnrichment,
    MicrobeMetaboliteNetwork,
    PCCorrNetwork,
)
from q2_nonlinear.examples import networks as examples
from q2_nonlinear.reports import networks as report
from q2_patterns.artifacts.network import AssociationRuleNetwork, MCFSNetwork
from q2_patterns.plugin.parameters import Argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.results.network import Network


def plot_network(output_dir: str, network: Network, taxonomy: pd.Series = None) -> None:
    write_report(
        output_dir,
        network.title,
        report.finding(network, taxonomy),
        plugin="nonlinear",
        taxonomy=taxonomy,
    )


def plot_enrichment(output_dir: str, enrichment: Enrichment, taxonomy: pd.Series = None) -> None:
    plot_network(output_dir, enrichment, taxonomy)


def register(registry: Registry) -> None:
    own = PCCorrNetwork | MicrobeMetaboliteNetwork | MetabolitePathwayEnrichment
    registry.visualizer(
        plot_network,
        name="Draw a network",
        description=(
            "Draws a network with pan, zoom and a threshold, beside the evidence for it, with "
            "downloads as SVG, GraphML (for Cytoscape) and TSV. Of a very large network it draws "
            "the strongest edges."
        ),
        arguments={
            "network": Argument(
                own | MCFSNetwork | AssociationRuleNetwork,
                "Any network from `qiime nonlinear` or `qiime rulemine`.",
            )
        },
        citations=["duran2021"],
        examples=[examples.draw_a_network],
    )
    registry.visualizer(
        plot_enrichment,
        name="Show enriched pathways",
        description=(
            "Shows each pathway's test, and the network of taxa and metabolites grouped by "
            "pathway, with each taxon's share."
        ),
        arguments={
            "enrichment": Argument(MetabolitePathwayEnrichment, "The result of `enrich-pathways`.")
        },
        citations=["duran2021"],
        examples=[examples.draw_pathways],
    )
