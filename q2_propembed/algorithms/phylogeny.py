"""Compares the tree of an embedding with a phylogeny, against shuffles of its tip labels.

No step but the linkage is quadratic in the number of tips.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.design.significance import permutation_p
from q2_patterns.runtime.kernels import kernel
from q2_patterns.runtime.work import blocks, parallel_map, seeded
from q2_propembed.algorithms.upgma import average_linkage
from q2_propembed.algorithms.vectors import unit_rows

# +1 where a higher value means that the two agree better.
MEASURES = {"mantel_r": 1, "symmetric_distance": -1, "branch_score": -1, "scaled_branch_score": -1}


@dataclass(frozen=True)
class Clades:
    """A rooted tree. Branch i, of `lengths[i]`, leads to the rows `tips[starts[i]:stops[i]]`."""

    tips: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    lengths: np.ndarray


@dataclass(frozen=True)
class TreeTest:
    observed: np.ndarray  # By `MEASURES`.
    null: np.ndarray  # Shuffles x measures.
    p_values: np.ndarray
    n_splits: int  # Non-trivial ones of both trees: the largest symmetric distance possible.


def clades_of_tree(tree: Any, row_of_tip: dict[str, int]) -> Clades:
    """A scikit-bio tree, pruned to the tips of `row_of_tip`."""
    tips: list[int] = []
    first_tip: dict[int, int] = {}
    branches = []
    for node in tree.postorder():
        start = first_tip[id(node)] = (
            first_tip[id(node.children[0])] if node.children else len(tips)
        )
        if not node.children and node.name in row_of_tip:
            tips.append(row_of_tip[node.name])
        if 0 < len(tips) - start < len(row_of_tip):
            branches.append((start, len(tips), node.length or 0.0))
    starts, stops, lengths = map(np.array, zip(*branches, strict=True))
    return Clades(np.array(tips), starts, stops, lengths.astype(np.float64))


def property_tree(vectors: np.ndarray, n_jobs: int | str = 1) -> Clades:
    """UPGMA: a node's height is half the distance at which it merges."""
    children, merged_at = average_linkage(vectors, n_jobs)
    n = len(vectors)
    heights = np.r_[np.zeros(n), merged_at / 2]
    sizes, starts = np.ones(2 * n - 1, dtype=np.int64), np.zeros(2 * n - 1, dtype=np.int64)
    lengths = np.zeros(2 * n - 2)
    lengths[children] = heights[n:, None] - heights[children]
    for node, (left, right) in enumerate(children, start=n):
        sizes[node] = sizes[left] + sizes[right]
    for node, (left, right) in reversed(list(enumerate(children, start=n))):
        starts[left], starts[right] = starts[node], starts[node] + sizes[left]
    return Clades(np.argsort(starts[:n]), starts[:-1], (starts + sizes)[:-1], lengths)


class Splits:
    """A tree without its root. A split is named by the sum of its tips' random 64-bit keys."""

    def __init__(self, tree: Clades) -> None:
        self._tips = tree.tips
        self._keys = seeded(0, "splits").integers(2**64, size=tree.tips.size, dtype=np.uint64)
        self._starts, self._stops = tree.starts, tree.stops
        # The two branches at the root, and those that pruning left in a row, are one split.
        self.names, first, split = np.unique(
            self.names_when(np.arange(tree.tips.size)), return_index=True, return_inverse=True
        )
        self._starts, self._stops = tree.starts[first], tree.stops[first]
        self.lengths = np.bincount(split, tree.lengths)
        self._index = pd.Index(self.names)
        # The first look-up builds its hash table, which threads must not do at once.
        self._index.get_indexer(self.names[:1])

    def names_when(self, labels: np.ndarray) -> np.ndarray:
        """The names, once each tip i has become `labels[i]`."""
        sums = np.zeros(labels.size + 1, dtype=np.uint64)
        np.cumsum(self._keys[labels[self._tips]], out=sums[1:])
        inside = sums[self._stops] - sums[self._starts]
        return np.minimum(inside, sums[-1] - inside)

    def distances_from(self, other: "Splits", labels: np.ndarray) -> tuple[int, float, float]:
        """The symmetric distance, the branch score, and that with both trees of length 1."""
        names = self.names_when(labels)
        places = other._index.get_indexer(names)
        shared = places >= 0
        aligned = np.zeros(other.names.size)
        aligned[places[shared]] = self.lengths[shared]
        unshared = np.linalg.norm(self.lengths[~shared])

        def branch_score(own_total: float, other_total: float) -> float:
            gaps = aligned / own_total - other.lengths / other_total
            return float(np.hypot(np.linalg.norm(gaps), unshared / own_total))

        return (
            names.size + other.names.size - 2 * int(shared.sum()),
            branch_score(1, 1),
            branch_score(self.lengths.sum(), other.lengths.sum() or 1),
        )


class Mantel:
    """Pearson's r of cosine distance with tip-to-tip distance, over all pairs of tips.

    A pair's tip-to-tip distance is a sum over the branches that part it. So the sum over pairs
    of distance x cosine is one over branches, of length x (the unit vectors on one side, added
    up) . (those on the other), and no distance matrix is needed.
    """

    def __init__(self, vectors: np.ndarray, tree: Clades) -> None:
        self._units = np.ascontiguousarray(unit_rows(vectors))
        total = self._units.sum(axis=0)
        self._outside = self._units @ total - self._units.any(axis=1)
        children_first = np.lexsort((-tree.starts, tree.stops))
        self._tips = tree.tips
        self._branches = [v[children_first] for v in (tree.starts, tree.stops, tree.lengths)]

        pairs = len(vectors) * (len(vectors) - 1) / 2
        with_itself = np.count_nonzero(self._units.any(axis=1))
        cosines = (total @ total - with_itself) / 2
        cosine_squares = (((self._units.T @ self._units) ** 2).sum() - with_itself) / 2
        paths, path_squares = _path_sums(tree)
        self._expected = cosines * paths / pairs
        spreads = (cosine_squares - cosines**2 / pairs, path_squares - paths**2 / pairs)
        varies = spreads[0] > 1e-10 * cosine_squares and spreads[1] > 1e-10 * path_squares
        self._scale = np.sqrt(spreads[0] * spreads[1]) if varies else np.inf

    def r_when(self, labels: np.ndarray) -> float:
        tips = labels[self._tips]
        crossing = _crossing(self._units.take(tips, axis=0), self._outside[tips], *self._branches)
        return (self._expected - crossing) / self._scale


def _path_sums(tree: Clades) -> tuple[float, float]:
    """The sum over pairs of tips of their distance, and of its square."""
    parents_first = np.lexsort((-tree.stops, tree.starts))
    starts, stops, lengths = (v[parents_first] for v in (tree.starts, tree.stops, tree.lengths))
    n, sizes = tree.tips.size, stops - starts
    loads = lengths * sizes
    running = loads.cumsum()
    below = running[np.searchsorted(starts, stops) - 1] - running
    squares = loads.sum() ** 2 + (lengths * (n - 2 * sizes)) @ (loads + 2 * below)
    return loads @ (n - sizes), squares


@kernel(fastmath=True)
def _crossing(
    sums: np.ndarray,
    outside: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    lengths: np.ndarray,
) -> float:
    """`sums` has each tip's vector, and `outside` its product with all the others', added up.

    Both are overwritten: a clade's values gather in the row of its first tip.
    """
    ends = np.arange(1, len(sums) + 1)
    crossing = 0.0
    for branch in range(len(starts)):
        first = np.uint32(starts[branch])
        while ends[first] < stops[branch]:
            sister, between = np.uint32(ends[first]), 0.0
            for k in range(sums.shape[1]):
                between += sums[first, k] * sums[sister, k]
                sums[first, k] += sums[sister, k]
            outside[first] += outside[sister] - 2 * between
            ends[first] = ends[sister]
        crossing += lengths[branch] * outside[first]
    return crossing


def compare_trees(
    vectors: np.ndarray,
    phylogeny: Clades,
    permutations: int,
    random_state: int,
    n_jobs: int | str = 1,
) -> TreeTest:
    of_properties, of_phylogeny = Splits(property_tree(vectors, n_jobs)), Splits(phylogeny)
    mantel = Mantel(vectors, phylogeny)
    n = len(vectors)

    def measures(labels: np.ndarray) -> list[float]:
        return [mantel.r_when(labels), *of_phylogeny.distances_from(of_properties, labels)]

    def shuffled(numbers: slice) -> list[list[float]]:
        generators = (seeded(random_state, "tips", i) for i in range(numbers.start, numbers.stop))
        return [measures(rng.permutation(n)) for rng in generators]

    observed = np.array(measures(np.arange(n)))
    null = np.vstack(parallel_map(shuffled, blocks(permutations, 50), n_jobs, "Shuffling tips"))
    signs = np.array(list(MEASURES.values()))
    p_values = np.array(list(map(permutation_p, observed * signs, (null * signs).T)))
    return TreeTest(
        observed, null, p_values, of_properties.names.size + of_phylogeny.names.size - 2 * n
    )
