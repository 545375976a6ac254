"""A PC-corr network as it is stored, and to and from one over numbered features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.pc_corr import SignedNetwork
from q2_patterns.results.network import Network
from q2_patterns.results.stored import require_columns, stored


@stored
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


@stored
@dataclass(frozen=True)
class OverlapTest:
    """The size of an intersection, against that of networks with random identities."""

    node_p_value: float
    edge_p_value: float
    null: pd.DataFrame  # nodes, edges
    # Of the nodes in common, whatever their direction. For two networks only.
    hypergeometric_p_value: float | None


@stored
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


def network_fields(network: SignedNetwork, ids: np.ndarray, poles: Sequence[str]) -> dict:
    """The fields that every `PCCorr` fills alike."""
    loadings = network.loadings[network.nodes]
    higher_in = np.array(poles, dtype=object)[(loadings < 0).astype(int)]
    nodes = pd.DataFrame(
        {"loading": loadings, "higher_in": higher_in},
        index=pd.Index(ids[network.nodes], name="id", dtype=object),
    )
    source, target = ids[network.ends].T
    edges = pd.DataFrame(
        {"source": source, "target": target}
        | {"weight": network.weights, "frustrated": network.frustrated}
    )
    return {
        "nodes": nodes,
        "edges": edges,
        "poles": tuple(poles),
        "directed": False,
        "weight_meaning": "the least of the correlation and the two loadings",
        "color_by": "higher_in",
        "size_by": "loading",
    }


def numbered(network: PCCorr, ids: pd.Index, positive: str) -> SignedNetwork:
    """The network over `ids`, turned so that a positive loading means higher in `positive`."""
    nodes = network.nodes
    loadings = nodes["loading"].abs() * np.where(nodes["higher_in"] == positive, 1, -1)
    ends = np.column_stack([ids.get_indexer(network.edges[end]) for end in ("source", "target")])
    return SignedNetwork(
        loadings.reindex(ids, fill_value=0).to_numpy(float),
        np.sort(ends, axis=1),
        network.edges["weight"].to_numpy(),
    )
