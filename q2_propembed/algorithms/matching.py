"""From alignments to the share of each query feature that goes to each known feature."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

# Of the shorter sequence.
MIN_OVERLAP_PERCENT = 80


@dataclass(frozen=True)
class Hits:
    """An entry per alignment. Gaps at the ends are no columns."""

    queries: np.ndarray
    targets: np.ndarray
    matches: np.ndarray
    columns: np.ndarray
    shorter: np.ndarray  # The length of the shorter of the two sequences.


def best_shares(
    hits: Hits, identity: float, shape: tuple[int, int]
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Queries x targets, with 1/k at each of a query's k best hits, and each query's identity."""
    # Whole numbers, so that 99 matches in 100 columns reach 0.99.
    good = (hits.matches * 10_000 >= round(identity * 10_000) * hits.columns) & (
        hits.columns * 100 >= MIN_OVERLAP_PERCENT * hits.shorter
    )
    queries, targets = hits.queries[good], hits.targets[good]
    identities = hits.matches[good] / hits.columns[good]
    best = np.full(shape[0], np.nan)
    np.fmax.at(best, queries, identities)
    tied = identities == best[queries]
    return _shared(queries[tied], targets[tied], shape), best


def equal_shares(queries: np.ndarray, targets: np.ndarray) -> sparse.csr_matrix:
    """Queries x targets, with 1/k at each of the k targets whose text is the query's."""
    left, right = (
        pd.DataFrame({"text": pd.Series(texts, dtype=object), side: np.arange(texts.size)})
        for side, texts in (("query", queries), ("target", targets))
    )
    pairs = left.merge(right, on="text")
    shape = queries.size, targets.size
    return _shared(pairs["query"].to_numpy(), pairs["target"].to_numpy(), shape)


def _shared(queries: np.ndarray, targets: np.ndarray, shape: tuple[int, int]) -> sparse.csr_matrix:
    # Building the matrix merges a pair that was found on both strands.
    shares = sparse.csr_matrix((np.ones(queries.size), (queries, targets)), shape)
    ties = np.diff(shares.indptr)
    shares.data = 1 / np.repeat(ties, ties)
    return shares
