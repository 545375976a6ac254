"""Unions and intersections of networks, and whether an intersection is larger than chance.

All networks number the same features, and a positive loading means the same in each.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from q2_nonlinear.algorithms.pc_corr import SignedNetwork
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks, parallel_map, seeded

IDENTITIES_PER_TASK = 500_000


@dataclass(frozen=True)
class Combination:
    network: SignedNetwork
    # What was dropped because the networks disagree on its direction or sign.
    conflicting_nodes: np.ndarray
    conflicting_edges: np.ndarray

    def without(self, is_disputed: np.ndarray) -> "Combination":
        """With these features among the conflicting nodes, if they were nodes."""
        whole = self.network
        kept = ~is_disputed[whole.ends].any(axis=1)
        network = SignedNetwork(
            whole.loadings * ~is_disputed, whole.ends[kept], whole.weights[kept]
        )
        disputed = np.union1d(self.conflicting_nodes, whole.nodes[is_disputed[whole.nodes]])
        return Combination(network, disputed, self.conflicting_edges)


def unite(networks: Sequence[SignedNetwork]) -> Combination:
    """Every node and edge that is not disputed, with its value of largest magnitude."""
    return _combine(networks, 1, np.maximum)


def intersect(networks: Sequence[SignedNetwork]) -> Combination:
    """The nodes and edges that all have with one sign, with their value of least magnitude."""
    return _combine(networks, len(networks), np.minimum)


def _combine(networks: Sequence[SignedNetwork], quorum: int, pick: np.ufunc) -> Combination:
    n_features = networks[0].loadings.size

    def agree(keys: list[np.ndarray], values: list[np.ndarray]) -> tuple[np.ndarray, ...]:
        """The agreed keys, their values, and the disputed keys."""
        grouped = pd.Series(np.concatenate(values)).groupby(np.concatenate(keys))
        found = grouped.agg(["size", "min", "max"]).query(f"size >= {quorum}")
        key, least, most = found.index.to_numpy(np.int64), found["min"].values, found["max"].values
        agreed = np.sign(least) == np.sign(most)
        value = np.sign(most) * pick(np.abs(least), np.abs(most))
        return key[agreed], value[agreed], key[~agreed]

    nodes, node_loadings, disputed_nodes = agree(
        [network.nodes for network in networks], [n.loadings[n.nodes] for n in networks]
    )
    edges, weights, disputed_edges = agree(
        [n.ends @ (n_features, 1) for n in networks], [network.weights for network in networks]
    )
    loadings = np.zeros(n_features)
    loadings[nodes] = node_loadings
    ends, disputed_ends = (
        np.column_stack(np.divmod(k, n_features)) for k in (edges, disputed_edges)
    )
    kept = loadings[ends].all(axis=1)
    return Combination(
        SignedNetwork(loadings, ends[kept], weights[kept]), disputed_nodes, disputed_ends
    )


def exchangeable_features(abundances: np.ndarray, n_strata: int) -> list[list[np.ndarray]]:
    """For each network, the groups of features among which its nodes may move.

    `abundances` is networks x features, and NaN where a feature was not tested. One stratum is
    all that a network tested. More are equal bins of abundance among the features that all tested.
    """
    tested = ~np.isnan(abundances)
    if n_strata == 1:
        return [[np.flatnonzero(own)] for own in tested]
    shared = np.flatnonzero(tested.all(axis=0))
    # Rounding lets the order of ids, not of sums, decide between equal abundances.
    ranked = shared[np.argsort(abundances[:, shared].astype(np.float32), axis=1, kind="stable")]
    return [np.array_split(own, min(n_strata, shared.size)) for own in ranked]


def conserved_by_chance(
    networks: Sequence[SignedNetwork],
    strata: Sequence[Sequence[np.ndarray]],
    any_orientation: bool,
    permutations: int,
    random_state: int,
    n_jobs: int | str = 1,
) -> np.ndarray:
    """The numbers of conserved nodes and edges (columns) when nodes get random identities.

    Features vary in groups, so real networks agree or disagree on many directions at once, and
    random ones do not. To make up for it, `any_orientation` turns them the way that agrees most.
    """
    require_memory(
        sum(network.nodes.size**2 for network in networks),
        "The conservation test",
        "Make the networks again with a higher `cutoff`.",
    )
    layouts = [_Relabelling(*pair) for pair in zip(networks, strata, strict=True)]
    n_features = networks[0].loadings.size

    def count(piece: slice) -> np.ndarray:
        rng = seeded(random_state, "conservation", piece.start)
        drawn = [(layout, layout.draw(piece.stop - piece.start, rng)) for layout in layouts]
        directions = np.array([layout.directions[nodes] for layout, nodes in drawn])
        conserved = _unanimous(_best_turned(directions) if any_orientation else directions)
        counts = np.column_stack([conserved.sum(axis=1), np.zeros(len(conserved), np.int64)])
        for row in np.flatnonzero(counts[:, 0] > 1):
            common = [(layout, nodes[row, conserved[row]]) for layout, nodes in drawn]
            signs = [layout.signs[own][:, own] for layout, own in common]
            counts[row, 1] = np.count_nonzero(_unanimous(signs)) // 2
        return counts

    pieces = blocks(permutations, min(500, IDENTITIES_PER_TASK // n_features))
    return np.vstack(parallel_map(count, pieces, n_jobs, "Random networks"))


def _best_turned(directions: np.ndarray) -> np.ndarray:
    """Networks x draws x features, with each network's sign chosen so that most features agree."""
    turns = np.ones(directions.shape[:2], np.int8)
    for draw, in_all in enumerate(np.logical_and.reduce(directions)):
        common = directions[:, draw, in_all]
        if common.size:
            patterns = Counter(map(tuple, (common * common[0]).T.tolist()))
            turns[:, draw] = patterns.most_common(1)[0][0]
    return directions * turns[..., np.newaxis]


def _unanimous(signs: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    return np.logical_and.reduce([signs[0] * other > 0 for other in signs[1:]])


class _Relabelling:
    """A network whose nodes are numbered from 1, so that 0 can stand for no node."""

    def __init__(self, network: SignedNetwork, strata: Sequence[np.ndarray]) -> None:
        nodes = network.nodes
        self._strata = strata
        self._node_of = np.zeros(network.loadings.size, dtype=np.int64)
        self._node_of[nodes] = np.arange(1, nodes.size + 1)
        self.directions = np.r_[0, np.sign(network.loadings[nodes])].astype(np.int8)
        self.signs = np.zeros((nodes.size + 1, nodes.size + 1), dtype=np.int8)
        one, other = self._node_of[network.ends].T
        self.signs[one, other] = self.signs[other, one] = np.sign(network.weights)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """For each draw (rows), the node that takes each feature's identity."""
        nodes = np.tile(self._node_of, (count, 1))
        for stratum in self._strata:
            if self._node_of[stratum].any():
                nodes[:, stratum] = rng.permuted(nodes[:, stratum], axis=1)
        return nodes


def hypergeometric_overlap(one: np.ndarray, other: np.ndarray) -> float:
    """The chance that two random sets, given as masks of one universe, share as many members."""
    return float(hypergeom.sf((one & other).sum() - 1, one.size, one.sum(), other.sum()))
