"""Networks over numbered features, to and from tables by id."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.pc_corr import SignedNetwork
from q2_nonlinear.artifacts.networks import PCCorr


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
