"""Features that are close in property space, and pairs whose counts do or do not correlate."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from q2_patterns.runtime.work import blocks, parallel_map
from q2_propembed.algorithms.vectors import unit_rows

CELLS_PER_TASK = 4_000_000


@dataclass(frozen=True)
class Pairs:
    """Best first."""

    first: np.ndarray
    second: np.ndarray
    similarity: np.ndarray
    spearman: np.ndarray


def nearest_neighbors(
    vectors: np.ndarray, count: int, n_jobs: int | str = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `count` most similar rows by cosine, nearest first, and those cosines."""
    units = unit_rows(vectors)

    def search(block: slice) -> tuple[np.ndarray, np.ndarray]:
        cosines = units[block] @ units.T
        np.fill_diagonal(cosines[:, block], -np.inf)
        nearest = np.array([_largest(row, count) for row in cosines])
        return nearest, np.take_along_axis(cosines, nearest, axis=1)

    tasks = blocks(len(units), CELLS_PER_TASK // len(units))
    rows, cosines = zip(*parallel_map(search, tasks, n_jobs, "Finding neighbours"), strict=True)
    return np.vstack(rows), np.vstack(cosines)


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of at most `count` finite values, largest first; the earlier wins a tie."""
    # Any sample's cut-off is below the true one, and leaves few values to sort.
    sample = np.sort(values[:: max(1, int(np.sqrt(values.size / count)))])
    places = np.flatnonzero(values >= max(sample[-count:][0], np.finfo(float).min))
    return places[np.argsort(-values[places], kind="stable")[:count]]


def _standard_ranks(counts: sparse.spmatrix) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Features x samples ranks and offsets, with Spearman's rho = ranks ranks' - offsets offsets'.

    Ranks are counted from that of zero, so that they stay sparse.
    """
    ranks = sparse.csr_matrix(counts.T, dtype=np.float64, copy=True)
    n = ranks.shape[1]
    offsets = np.zeros(ranks.shape[0])
    for feature, values in enumerate(np.split(ranks.data, ranks.indptr[1:-1])):
        zeros, negatives = n - values.size, np.count_nonzero(values < 0)
        values[:] = rankdata(values) + zeros * (values > 0) - (negatives + (zeros + 1) / 2)
        spread = np.sqrt(max(values @ values - values.sum() ** 2 / n, 0))
        values /= spread or np.inf
        offsets[feature] = values.sum() / np.sqrt(n)
    return ranks, offsets


def notable_pairs(
    vectors: np.ndarray,
    counts: sparse.spmatrix,
    count: int,
    min_similarity: float,
    max_correlation: float,
    n_jobs: int | str = 1,
) -> tuple[Pairs, Pairs]:
    """The `count` most correlated pairs, and the `count` most similar that do not correlate."""
    units = unit_rows(vectors)
    ranks, offsets = _standard_ranks(counts)
    by_sample = ranks.T.tocsr()

    def search(block: slice) -> list[np.ndarray]:
        later = slice(block.start, None)
        spearman = (ranks[block] @ by_sample[:, later]).toarray()
        spearman -= np.outer(offsets[block], offsets[later])
        cosines = units[block] @ units[later].T
        is_pair = np.arange(cosines.shape[1]) > np.arange(len(cosines))[:, None]
        is_synonym = is_pair & (cosines >= min_similarity) & (np.abs(spearman) <= max_correlation)
        found = []
        for merit in (np.where(is_pair, spearman, -np.inf), np.where(is_synonym, cosines, -np.inf)):
            cells = np.unravel_index(_largest(merit.ravel(), count), merit.shape)
            found.append(np.array([*np.add(cells, block.start), cosines[cells], spearman[cells]]))
        return found

    tasks = blocks(len(units), min(256, CELLS_PER_TASK // len(units)))
    correlated, synonyms = zip(*parallel_map(search, tasks, n_jobs, "Correlating"), strict=True)

    def best(parts: tuple[np.ndarray, ...], merit: int) -> Pairs:
        found = np.hstack(parts)
        first, second, *measures = found[:, np.argsort(-found[merit], kind="stable")[:count]]
        return Pairs(first.astype(np.int64), second.astype(np.int64), *measures)

    return best(correlated, 3), best(synonyms, 2)
