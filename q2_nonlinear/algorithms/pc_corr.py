"""PC-corr: features that load on one component, joined where they also correlate."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.memory import dense
from q2_patterns.normalization import Matrix
from q2_patterns.work import blocks, parallel_map, progress

MAX_EDGES = 1_000_000
FEATURES_PER_TILE = 512


@dataclass(frozen=True)
class SignedNetwork:
    """A network over numbered features. A feature is a node if its loading is not zero."""

    loadings: np.ndarray
    ends: np.ndarray  # edges x 2, the lower number first
    weights: np.ndarray

    @property
    def nodes(self) -> np.ndarray:
        return np.flatnonzero(self.loadings)

    @property
    def frustrated(self) -> np.ndarray:
        """Edges whose sign is not the one that their ends' directions imply."""
        return np.sign(self.weights) != np.sign(self.loadings[self.ends]).prod(axis=1)

    def sizes_above(self, cutoffs: np.ndarray) -> np.ndarray:
        """For each cut-off, a row with the number of nodes, edges and frustrated edges."""
        strengths = np.abs(self.weights)
        strongest = np.zeros(self.loadings.size)
        for end in self.ends.T:
            np.maximum.at(strongest, end, strengths)
        return np.column_stack(
            [
                values.size - np.sort(values).searchsorted(cutoffs, side="right")
                for values in (strongest, strengths, strengths[self.frustrated])
            ]
        )


def scale_loadings(loadings: np.ndarray) -> np.ndarray:
    """Signed sizes from 0 to 1, on a log scale so that a few features do not dwarf the rest."""
    sizes = np.log10(1 + np.abs(loadings) / np.abs(loadings).mean())
    if np.ptp(sizes) < 1e-12:  # All features load alike, so each has the largest loading.
        return np.sign(loadings)
    return np.sign(loadings) * (sizes - sizes.min()) / np.ptp(sizes)


def pc_corr_network(
    values: Matrix, scaled: np.ndarray, cutoff: float, n_jobs: int | str = 1
) -> SignedNetwork:
    """Edges weigh the least of |correlation| and their ends' |scaled| loadings, with its sign."""
    ends, weights = [np.empty((0, 2), np.int64)], [np.empty(0)]
    tiling = _Tiling(values, scaled, cutoff)
    for number, band in enumerate(progress(tiling.bands, "Correlations")):
        tile = functools.partial(tiling.edges, band, tiling.standardized(band))
        tiles = parallel_map(tile, tiling.bands[: number + 1], n_jobs)
        ends += [tile_ends for tile_ends, _ in tiles]
        weights += [tile_weights for _, tile_weights in tiles]
        if sum(map(len, weights)) > MAX_EDGES:
            # No edge of a later band can outweigh this band's smallest loading.
            first_too_many = np.sort(np.abs(np.concatenate(weights)))[-MAX_EDGES - 1]
            enough = math.ceil(100 * max(first_too_many, tiling.sizes[band][-1])) / 100
            raise ValueError(
                f"At a cut-off of {cutoff:g} the network has over {MAX_EDGES:,} edges, which is "
                f"the limit. Raise `cutoff` ({enough:g} is enough), or remove rare features with "
                "`qiime feature-table filter-features --p-min-samples`."
            )
    pairs = np.sort(np.concatenate(ends), axis=1)
    order = np.lexsort(pairs.T[::-1])
    is_node = np.bincount(pairs.ravel(), minlength=scaled.size) > 0
    return SignedNetwork(scaled * is_node, pairs[order], np.concatenate(weights)[order])


def largest_weight(values: Matrix, scaled: np.ndarray, n_jobs: int | str = 1) -> float:
    """The cut-off at which the last edge goes."""
    tiling = _Tiling(values, scaled, 0.0)
    best = 0.0
    for number, band in enumerate(tiling.bands):
        if tiling.sizes[band.start] <= best:
            break
        tile = functools.partial(tiling.strongest, band, tiling.standardized(band))
        best = max(best, *parallel_map(tile, tiling.bands[: number + 1], n_jobs))
    return best


class _Tiling:
    """The features that can have an edge, largest loading first, in bands correlated pairwise."""

    def __init__(self, values: Matrix, scaled: np.ndarray, cutoff: float) -> None:
        order = np.argsort(-np.abs(scaled), kind="stable")
        self._features = order[np.abs(scaled[order]) > cutoff]
        self._cutoff = cutoff
        columns = values[:, self._features]
        self._rows = sparse.csr_matrix(columns.T) if sparse.issparse(columns) else columns.T
        self.sizes = np.abs(scaled[self._features])
        self.bands = blocks(self._features.size, FEATURES_PER_TILE)

    def standardized(self, band: slice) -> np.ndarray:
        rows = dense(self._rows[band], copies=2)
        rows = rows - rows.mean(axis=1, keepdims=True)
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        return rows

    def _correlations(self, band: slice, own: np.ndarray, earlier: slice) -> np.ndarray:
        """Each pair once, with the feature of the smaller loading as its row."""
        return np.tril(own @ own.T, -1) if band == earlier else own @ self.standardized(earlier).T

    def edges(self, band: slice, own: np.ndarray, earlier: slice) -> tuple[np.ndarray, np.ndarray]:
        correlations = self._correlations(band, own, earlier)
        rows, columns = np.nonzero(np.abs(correlations) > self._cutoff)
        bound = self.sizes[band][rows]
        ends = np.column_stack([self._features[band][rows], self._features[earlier][columns]])
        return ends, correlations[rows, columns].clip(-bound, bound)

    def strongest(self, band: slice, own: np.ndarray, earlier: slice) -> float:
        correlations = np.abs(self._correlations(band, own, earlier)).max(axis=1)
        return float(np.minimum(correlations, self.sizes[band]).max())
