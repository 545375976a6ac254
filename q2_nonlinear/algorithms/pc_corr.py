"""PC-corr: features that load on one component, joined where they also correlate."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import Matrix
from q2_patterns.runtime.memory import dense
from q2_patterns.runtime.work import blocks, parallel_map, progress

# A network of more edges makes an artifact of hundreds of megabytes, which nobody can read.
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
    ends, weights = _strongest_edges(values, scaled, cutoff, MAX_EDGES + 1, n_jobs)
    if weights.size > MAX_EDGES:
        enough = math.ceil(100 * np.abs(weights).min()) / 100
        raise ValueError(
            f"At a cut-off of {cutoff:g} the network has over {MAX_EDGES:,} edges, which is the "
            f"limit. Raise `cutoff` ({enough:g} is enough), or remove rare features with "
            "`qiime feature-table filter-features --p-min-samples`."
        )
    ends = np.sort(ends, axis=1)
    order = np.argsort(ends @ (scaled.size, 1))
    is_node = np.bincount(ends.ravel(), minlength=scaled.size) > 0
    return SignedNetwork(scaled * is_node, ends[order], weights[order])


def largest_weight(values: Matrix, scaled: np.ndarray, n_jobs: int | str = 1) -> float:
    """The cut-off at which the last edge goes."""
    return float(np.abs(_strongest_edges(values, scaled, 0, 1, n_jobs)[1]).max(initial=0))


def _strongest_edges(
    values: Matrix, scaled: np.ndarray, cutoff: float, most: int, n_jobs: int | str
) -> tuple[np.ndarray, np.ndarray]:
    """The ends and weights of the edges above the cut-off, or of the `most` strongest of them."""
    features = np.argsort(-np.abs(scaled), kind="stable")
    features = features[np.abs(scaled[features]) > cutoff]
    bands = [features[part] for part in blocks(features.size, FEATURES_PER_TILE)]
    columns = sparse.csc_matrix(values) if sparse.issparse(values) else values

    def standardized(band: np.ndarray) -> np.ndarray:
        block = dense(columns[:, band], copies=2)
        block -= block.mean(axis=0)
        block /= np.linalg.norm(block, axis=0)
        return block

    def tile(band: np.ndarray, own: np.ndarray, floor: float, earlier: np.ndarray) -> tuple:
        # Each pair comes once, with the feature of the smaller loading as its row.
        pairs = np.tril(own.T @ own, -1) if earlier is band else own.T @ standardized(earlier)
        bounds = np.abs(scaled[band])
        rows, others = np.nonzero(np.abs(pairs[bounds > floor]) > floor)
        weights = pairs[rows, others].clip(-bounds[rows], bounds[rows])
        return np.column_stack([band[rows], earlier[others]]), weights

    ends, weights = np.empty((0, 2), np.int64), np.empty(0)
    for number, band in enumerate(progress(bands, "Correlations")):
        if abs(scaled[band[0]]) <= cutoff:
            break
        edges_to = functools.partial(tile, band, standardized(band), cutoff)
        tiles = parallel_map(edges_to, bands[: number + 1], n_jobs)
        ends, weights = map(np.concatenate, zip((ends, weights), *tiles, strict=True))
        if weights.size >= most:
            kept = np.argpartition(np.abs(weights), -most)[-most:]
            ends, weights = ends[kept], weights[kept]
            cutoff = np.abs(weights).min()
    return ends, weights
