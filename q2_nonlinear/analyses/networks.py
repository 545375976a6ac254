"""A PC-corr network as it is stored, and to and from one over numbered features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.pc_corr import SignedNetwork
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.results.network import Network
from q2_patterns.runtime.stored import require_columns, stored

# Where a scan's measure is of the subjects' means, this column has the same of the samples.
OF_SAMPLES = "of_samples"


@stored
@dataclass(frozen=True)
class UnadjustedComponent:
    """The component that would have been chosen without the confounders."""

    statistic: float
    p_value: float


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
    verdict: str  # "follows", "no evidence" or "cannot tell"
    unadjusted: UnadjustedComponent | None = None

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
    # "conserved", "no evidence", or "unsupported" if some network does not follow its groups.
    verdict: str


@stored
@dataclass(frozen=True)
class PCCorr(Network):
    """Nodes have `loading` and `higher_in`; edges have `weight` and `frustrated`.

    `higher_in` is that of `associate`, so it can go against the loading, or name a class that is
    no pole. It is empty without evidence. With three or more classes, `than` names the other side.
    """

    # What a positive and a negative loading mean: two classes, or the ends of a number.
    poles: tuple[str, ...]
    tested: pd.DataFrame  # by id: abundance; from one table also loading, higher_in and prevalence
    # Fingerprints of the tables behind it.
    sources: tuple[str, ...]
    scan: ComponentScan | None = None
    # For a union or an intersection, a row for each network that went in.
    parts: pd.DataFrame | None = None
    overlap: OverlapTest | None = None
    # False in version 1, where `higher_in` was the pole that the loading pointed to.
    labels_by_own_values: bool = True
    # Of the samples, to recognise them in another network. No value can be recovered from them.
    digests: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        require_columns(self.nodes, "nodes", "loading", "higher_in")
        require_columns(self.edges, "edges", "frustrated")
        require_columns(self.tested, "tested features", "abundance")
        if len(set(self.poles)) != 2:
            raise ValueError("A network must have two poles.")
        if not self.nodes.index.isin(self.tested.index).all():
            raise ValueError("Each node must be among the tested features.")

    @property
    def p_value(self) -> float:
        """Of the component behind it: the best of a union's, and the worst of an intersection's."""
        if self.scan is not None:
            return self.scan.chosen["p_value"]
        if self.parts is None:
            return np.nan
        return self.parts["p_value"].max() if self.overlap else self.parts["p_value"].min()

    @property
    def doubts(self) -> list[str]:
        """For the pages of the results that are made from this one."""
        if not self.p_value > SIGNIFICANT:
            return []
        return [
            f"The network rests on a component that does not clearly follow its groups "
            f"(p = {self.p_value:.2g}), so it may describe variation that has another cause."
        ]


def component_verdict(p_value: float, can_tell: bool = True) -> str:
    if not can_tell:
        return "cannot tell"
    return "follows" if p_value <= SIGNIFICANT else "no evidence"


def overlap_verdict(node_p_value: float, parts: pd.DataFrame) -> str:
    """Two studies' main axes often match, so an overlap alone says nothing of the groups."""
    if node_p_value > SIGNIFICANT:
        return "no evidence"
    return "unsupported" if (parts["p_value"] > SIGNIFICANT).any() else "conserved"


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


def own_directions(network: PCCorr, ids: pd.Index, positive: str) -> np.ndarray:
    """Over `ids`: 1 for a node whose own values are higher in `positive`, -1 if lower, else 0."""
    nodes = network.nodes
    directions = nodes["higher_in"].map({network.poles[0]: 1, network.poles[1]: -1})
    # A feature without a label for these two poles still leans towards one of them.
    directions = directions.fillna(np.sign(nodes.get("mean_difference", 0)))
    turn = 1 if positive == network.poles[0] else -1
    return turn * directions.reindex(ids, fill_value=0).to_numpy(float)


def numbered(network: PCCorr, ids: pd.Index, positive: str) -> SignedNetwork:
    """The network over `ids`, turned so that a positive loading points towards `positive`."""
    loadings = network.nodes["loading"] * (1 if positive == network.poles[0] else -1)
    ends = np.column_stack([ids.get_indexer(network.edges[end]) for end in ("source", "target")])
    return SignedNetwork(
        loadings.reindex(ids, fill_value=0).to_numpy(float),
        np.sort(ends, axis=1),
        network.edges["weight"].to_numpy(),
    )
