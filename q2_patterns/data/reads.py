"""The reads behind a table's values, and drawing fewer of them."""

import zlib

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import sample_totals
from q2_patterns.runtime.work import seeded

# Profilers keep features from 1 to 10 reads, and a strict filter from a few tens. So the rarest
# feature of a sample has at most so many.
MOST_READS_OF_THE_RAREST = 50
# No library is this deep. Whole numbers that add up to more are peak areas or cells.
MOST_READS = 1e9
# So many values of each sample are enough to show that intensities are no multiples of anything.
PROBED_VALUES = 10
# A rarefied table that has since lost a few features has totals within this share of each other.
EVEN_WITHIN = 0.05
# The floor may add this share to a table's zeros. That never binds a sparse table, whose zeros
# outnumber its counts several times.
MOST_ZEROS_ADDED = 0.1
# Reads take neighbouring values about twice as often as equal ones. So a sample with this many
# repeated values and no neighbours holds no plain reads.
TELLING_REPEATS = 5
# Scaling to the median depth stretches only the shallow samples, so a few such samples are enough.
FEWEST_STRETCHED = 0.05


def are_even(totals: np.ndarray) -> bool:
    """Whether nearly all samples have the same total or depth.

    Parameters
    ----------
    totals
        One for each sample.

    Returns
    -------
    bool
    """
    return bool(np.ptp(np.quantile(totals, [0.02, 0.98])) <= EVEN_WITHIN * np.median(totals))


def smallest_values(table: sparse.csr_matrix) -> np.ndarray:
    """The least that was detected in each sample.

    Parameters
    ----------
    table
        Samples x features, with no stored zeros.

    Returns
    -------
    np.ndarray
        1 for an empty sample.
    """
    smallest, filled = np.ones(table.shape[0]), np.diff(table.indptr) > 0
    smallest[filled] = np.minimum.reduceat(table.data, table.indptr[:-1][filled])
    return smallest


def stretched_read_values(table: sparse.csr_matrix) -> np.ndarray | None:
    """What one read is worth, if whole numbers were scaled up and rounded, as per million.

    Parameters
    ----------
    table
        Samples x features, in whole numbers and with no stored zeros.

    Returns
    -------
    np.ndarray or None
        Each sample's smallest step from one value to the next.
    """
    steps = [np.diff(np.sort(row), prepend=0) for row in np.split(table.data, table.indptr[1:-1])]
    smallest = np.array([own[own > 0].min() if own.size else 1 for own in steps])
    repeats = np.array([own.size - np.count_nonzero(own) for own in steps])
    skips_values = (smallest > 1) & (repeats >= TELLING_REPEATS)
    return smallest if skips_values.mean() > FEWEST_STRETCHED else None


def exact_read_values(table: sparse.csr_matrix) -> np.ndarray | None:
    """What one read is worth in each sample, if the table is counts that were scaled, not rounded.

    Parameters
    ----------
    table
        Samples x features, all positive.

    Returns
    -------
    np.ndarray or None
    """
    values, n_rows = table.data, table.shape[0]
    if np.allclose(values, values.round(6), rtol=1e-13, atol=0):
        return None
    rows, smallest = np.repeat(np.arange(n_rows), np.diff(table.indptr)), smallest_values(table)
    multiples = values / smallest[rows]
    first = np.arange(values.size) - table.indptr[rows] < PROBED_VALUES
    if _reads_of_the_rarest(multiples[first], rows[first], n_rows) is None:
        return None
    rarest = _reads_of_the_rarest(multiples, rows, n_rows)
    if rarest is None or (sample_totals(table) * rarest / smallest).max() >= MOST_READS:
        return None
    read_values = smallest / rarest
    # A rounded profile holds multiples of its last decimal, even once it is divided by its totals.
    last_decimal = 10 ** np.log10(np.median(read_values)).round()
    is_rounding = np.abs(read_values / last_decimal - 1) <= EVEN_WITHIN
    return None if is_rounding.mean() > 0.5 else read_values


def _reads_of_the_rarest(multiples: np.ndarray, rows: np.ndarray, n_rows: int) -> np.ndarray | None:
    """The least number that makes each row whole, if nearly all rows have one."""
    reads, waiting = np.ones(n_rows), np.arange(multiples.size)
    for rarest in range(1, MOST_READS_OF_THE_RAREST + 1):
        reads[rows[waiting]], tried = rarest, rarest * multiples[waiting]
        broken = np.abs(tried - tried.round()) > 1e-9 * tried + 1e-6
        waiting = waiting[np.bincount(rows[waiting], broken, n_rows)[rows[waiting]] > 0]
    # A few samples may have no rare feature. They count as deep ones.
    return None if np.unique(rows[waiting]).size > 0.1 * n_rows else reads


def as_reads(table: sparse.csr_matrix, read_values: np.ndarray) -> sparse.csr_matrix:
    """A table in whole reads.

    Parameters
    ----------
    table
        Samples x features.
    read_values
        What one read is worth in each sample.

    Returns
    -------
    sparse.csr_matrix
        All that was detected has at least one read.
    """
    reads = table.copy()
    reads.data = np.maximum((table.data / np.repeat(read_values, np.diff(table.indptr))).round(), 1)
    return reads


def detection_floor(reads: sparse.csr_matrix) -> int:
    """The count under which the table's own software dropped features.

    Denoisers leave few singletons and Bracken nothing under 10, so the commonest count is the
    floor. Thinning makes smaller counts, which would mark the thinned samples.

    Parameters
    ----------
    reads
        Samples x features.

    Returns
    -------
    int
    """
    counts, frequencies = np.unique(reads.data, return_counts=True)
    # In a small table a large count may be the commonest by chance. So take the least count whose
    # frequency lies within two standard errors of the highest.
    highest = frequencies.max()
    commonest = counts[frequencies >= highest - 2 * np.sqrt(2 * highest)][0]
    # A floor leaves many zeros beneath it. Where few values are zero, as in a table of phyla, the
    # commonest count is only the peak of their spread, and the counts under it are real.
    n_zeros, n_below = np.prod(reads.shape) - reads.nnz, frequencies.cumsum() - frequencies
    allowed = counts[n_below < MOST_ZEROS_ADDED * n_zeros]
    return int(min(commonest, allowed.max(initial=1)))


def thin(reads: sparse.csr_matrix, shares: np.ndarray, floor: int) -> sparse.csr_matrix:
    """Keeps each read with its sample's chance, and then drops counts under the floor.

    A sample's own counts seed its draw, so neither its name nor the other samples matter.

    Parameters
    ----------
    reads
        Samples x features, in whole numbers.
    shares
        For each sample, the chance that a read is kept.
    floor
        It applies to every sample, thinned or not.

    Returns
    -------
    sparse.csr_matrix
        A sample always keeps its largest feature.
    """
    thinned = reads.copy()
    for row in np.flatnonzero(np.diff(reads.indptr)):
        own = thinned.data[thinned.indptr[row] : thinned.indptr[row + 1]]
        if shares[row] < 1:
            order = np.argsort(own, kind="stable")
            counts = own[order].astype("<i8")
            rng = seeded(0, "thinning", zlib.crc32(counts.tobytes()))
            own[order] = rng.binomial(counts, shares[row])
            own[order[-1]] = max(own[order[-1]], 1)
        own[own < min(floor, own.max())] = 0
    thinned.eliminate_zeros()
    return thinned
