"""The reads behind a table's values, where it shows them, and drawing fewer of them."""

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import are_whole, sample_totals
from q2_patterns.runtime.work import seeded

# The rarest feature of a sample has at most so many reads.
MOST_READS_OF_THE_RAREST = 50
# Whole numbers that add up to more are peak areas.
MOST_READS = 1e9
PROBED_VALUES = 10


def reads_of(table: sparse.csr_matrix) -> sparse.csr_matrix | None:
    """The table as counts of reads; None for intensities, percentages and transformed values.

    Proportions that were made from counts, and not rounded, give their counts back.
    """
    values, totals = table.data, sample_totals(table)
    if not values.size or values.min() < 0:
        return None
    if are_whole(values):
        percentages = totals.min() >= 80 and totals.max() <= 102
        intensities = values.min() > MOST_READS_OF_THE_RAREST or totals.max() >= MOST_READS
        return None if percentages or intensities else table
    if np.allclose(values, values.round(6), rtol=1e-13, atol=0):
        return None
    rows = np.repeat(np.arange(totals.size), np.diff(table.indptr))
    starts = table.indptr[:-1][np.diff(table.indptr) > 0]
    smallest = np.minimum.reduceat(values, starts)
    multiples = values / np.repeat(smallest, np.diff(starts, append=values.size))
    # A sample's first values are enough to show that intensities are no multiples of anything.
    first = np.arange(values.size) - table.indptr[rows] < PROBED_VALUES
    if _as_whole_numbers(multiples[first], rows[first], totals.size) is None:
        return None
    reads = _as_whole_numbers(multiples, rows, totals.size)
    if reads is None:
        return None
    counts = sparse.csr_matrix((reads, table.indices, table.indptr), table.shape)
    return counts if sample_totals(counts).max() < MOST_READS else None


def _as_whole_numbers(multiples: np.ndarray, rows: np.ndarray, n_rows: int) -> np.ndarray | None:
    """Each row times the least number that makes it whole, if nearly all rows have one."""
    reads, waiting = multiples.copy(), np.arange(multiples.size)
    for rarest in range(1, MOST_READS_OF_THE_RAREST + 1):
        reads[waiting] = tried = rarest * multiples[waiting]
        broken = np.abs(tried - tried.round()) > 1e-9 * tried + 1e-6
        waiting = waiting[np.bincount(rows[waiting], broken, n_rows)[rows[waiting]] > 0]
    # A few samples may have no rare feature. They count as deep ones.
    return None if np.unique(rows[waiting]).size > 0.1 * n_rows else reads.round()


def thin(reads: sparse.csr_matrix, depths: np.ndarray, sample_ids: np.ndarray) -> sparse.csr_matrix:
    """Draws each sample's reads down to its depth, without replacement and seeded by its id."""
    thinned = reads.copy()
    # Denoisers leave no singletons, and thinning makes them: they would mark the thinned samples.
    least = np.bincount(reads.data[reads.data <= 5].astype(np.int64), minlength=1).argmax()
    for row, (depth, sample) in enumerate(zip(depths, sample_ids, strict=True)):
        own = thinned.data[thinned.indptr[row] : thinned.indptr[row + 1]]
        if depth < own.sum():
            rng = seeded(0, "thinning", str(sample))
            own[:] = rng.multivariate_hypergeometric(own.astype(np.int64), max(int(depth), 1))
        own[own < min(least, own.max(initial=0))] = 0
    thinned.eliminate_zeros()
    return thinned
