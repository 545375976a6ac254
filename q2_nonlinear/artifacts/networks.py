"""PC-corr networks, their unions and intersections, and the metabolites linked to them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.network import NetworkDirectoryFormat, network_views
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.network import Network
from q2_patterns.results.stored import require_columns

PCCorrNetwork = SemanticType("PCCorrNetwork")
MicrobeMetaboliteNetwork = SemanticType("MicrobeMetaboliteNetwork")
MetabolitePathwayEnrichment = SemanticType("MetabolitePathwayEnrichment")


@dataclass(frozen=True)
class ComponentScan:
    """Where a network of one table came from."""

    # normalization, centered, component, explained, the measures, own_p_value, p_value, chosen
    rows: pd.DataFrame
    # The column of `rows` that was tested: "auc" or "spearman".
    measure: str
    null_maxima: np.ndarray
    samples: pd.DataFrame  # by id: score, outcome
    cutoffs: pd.DataFrame  # cutoff, nodes, edges, frustrated
    largest_weight: float

    def __post_init__(self) -> None:
        require_columns(self.rows, "components", self.measure, "component", "p_value", "chosen")
        require_columns(self.samples, "samples", "score", "outcome")
        require_columns(self.cutoffs, "cut-offs", "cutoff", "nodes", "edges", "frustrated")
        if self.rows["chosen"].sum() != 1:
            raise ValueError("Exactly one component must be chosen.")

    @property
    def chosen(self) -> pd.Series:
        return self.rows[self.rows["chosen"]].iloc[0]


@dataclass(frozen=True)
class OverlapTest:
    """The size of an intersection, against that of networks with random identities."""

    node_p_value: float
    edge_p_value: float
    null: pd.DataFrame  # nodes, edges
    # Of the nodes in common, whatever their direction. For two networks only.
    hypergeometric_p_value: float | None


@dataclass(frozen=True)
class PCCorr(Network):
    """Nodes have `loading` and `higher_in`; edges have `weight` and `frustrated`."""

    # What a positive and a negative loading mean: two classes, or the ends of a number.
    poles: tuple[str, ...]
    tested: pd.DataFrame  # by id: abundance
    # Fingerprints of the tables behind it.
    sources: tuple[str, ...]
    scan: ComponentScan | None = None
    # For a union or an intersection, a row for each network that went in.
    parts: pd.DataFrame | None = None
    overlap: OverlapTest | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(self.nodes, "nodes", "loading", "higher_in")
        require_columns(self.edges, "edges", "frustrated")
        require_columns(self.tested, "tested features", "abundance")
        if len(set(self.poles)) != 2 or not self.nodes["higher_in"].isin(self.poles).all():
            raise ValueError("Each node must be higher in one of two poles.")
        if not self.nodes.index.isin(self.tested.index).all():
            raise ValueError("Each node must be among the tested features.")


@dataclass(frozen=True)
class Multilayer(Network):
    """Taxa in layer 1 and metabolites in layer 2. An edge's `kind` says which it joins."""

    unmatched: pd.DataFrame  # by id: lineage, reason
    # Every pair of `genus` and `metabolite` in the interaction table, and the number of its
    # genera that the taxa stand for: what random sets of genera are drawn from, and their size.
    repertoires: pd.DataFrame
    n_genera: int

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(self.nodes, "nodes", "layer", "group", "feature")
        require_columns(self.edges, "edges", "kind")
        require_columns(self.repertoires, "repertoires", "genus", "metabolite")

    @property
    def metabolites(self) -> pd.Series:
        """Their names, by node id."""
        return self.nodes.loc[self.nodes["layer"] == 2, "feature"]


@dataclass(frozen=True)
class Enrichment(Multilayer):
    """The test of each pathway, and the network with its metabolites grouped by the outcome."""

    # By pathway: title, size, hits, expected, p_value, q_value, random_genera_p, metabolites.
    pathways: pd.DataFrame
    shares: pd.DataFrame  # taxon, grouping, group, metabolites, share
    universe_size: int
    query_size: int

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(self.pathways, "pathways", "title", "size", "hits", "p_value", "q_value")
        require_columns(self.shares, "shares", "taxon", "grouping", "group", "share")


class PCCorrNetworkDirFmt(NetworkDirectoryFormat):
    result = PCCorr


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
