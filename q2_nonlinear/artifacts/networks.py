"""The types of PC-corr networks, and of the metabolites and pathways linked to them."""

import pandas as pd
from qiime2.plugin import SemanticType

from q2_nonlinear.analyses.enrichment import Enrichment
from q2_nonlinear.analyses.metabolites import Multilayer
from q2_nonlinear.analyses.networks import PCCorr, component_verdict, overlap_verdict
from q2_patterns.artifacts.network import NetworkDirectoryFormat, network_views
from q2_patterns.artifacts.storage import Payload
from q2_patterns.plugin.registry import Registry

PCCorrNetwork = SemanticType("PCCorrNetwork")
MicrobeMetaboliteNetwork = SemanticType("MicrobeMetaboliteNetwork")
MetabolitePathwayEnrichment = SemanticType("MetabolitePathwayEnrichment")


def _add_verdicts(payload: Payload) -> None:
    content = payload.content
    content["labels_by_own_values"] = False
    if scan := content["scan"]:
        rows = payload.read("scan.rows", pd.DataFrame)
        scan["verdict"] = component_verdict(rows["p_value"][rows["chosen"]].iloc[0])
    if overlap := content["overlap"]:
        parts = payload.read("parts", pd.DataFrame)
        overlap["verdict"] = overlap_verdict(overlap["node_p_value"], parts)


class PCCorrNetworkDirFmt(NetworkDirectoryFormat):
    result = PCCorr
    migrations = (_add_verdicts,)


class MicrobeMetaboliteNetworkDirFmt(NetworkDirectoryFormat):
    result = Multilayer


class MetabolitePathwayEnrichmentDirFmt(NetworkDirectoryFormat):
    result = Enrichment


def register(registry: Registry) -> None:
    registry.result(
        PCCorrNetwork,
        PCCorrNetworkDirFmt,
        "Features that move together between two groups: a PC-corr network, or several combined.",
        views=network_views(),
        metadata=lambda network: network.nodes,
        metadata_prefix="pc_corr_",
    )
    registry.result(
        MicrobeMetaboliteNetwork,
        MicrobeMetaboliteNetworkDirFmt,
        "Taxa, and the metabolites that their genera can consume, produce or degrade.",
        views=network_views(),
    )
    registry.result(
        MetabolitePathwayEnrichment,
        MetabolitePathwayEnrichmentDirFmt,
        "The pathways of a network's metabolites, and that network grouped by them.",
        views=network_views()
        | {pd.DataFrame: lambda enrichment: enrichment.pathways.reset_index()},
    )
