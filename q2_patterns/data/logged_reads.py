"""Logarithms of reads, such as log(1 + CPM) or CLR, in which read depth still shows."""

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import are_whole, sample_totals
from q2_patterns.data.reads import MOST_READS, are_even, smallest_values

BASES = (2.0, np.e, 10.0)
# Values of up to so many times their sample's smallest are tested, and so many are needed. Logs
# with three decimals leave those this close to a whole multiple, as 6% of any values are.
LARGEST_MULTIPLE, FEWEST_TESTED, NEARLY_WHOLE = 10.5, 50, 0.03
# Where the rarest feature has two reads, as after DADA2, only every other count is a multiple.
LEAST_SHARE_WHOLE = 0.25


def unlogged(logs: sparse.csr_matrix, base: float) -> sparse.csr_matrix:
    """The reads, in units of each sample's own. A sample's lowest value stands for absence.

    Parameters
    ----------
    logs
        Samples x features, with no stored zeros.
    base
        Of the logarithms.

    Returns
    -------
    sparse.csr_matrix
    """
    lowest = logs.min(axis=1).toarray().ravel().repeat(np.diff(logs.indptr))
    reads = logs.copy()
    reads.data = np.expm1(np.minimum((logs.data - lowest) * np.log(base), np.log(MOST_READS)))
    reads.eliminate_zeros()
    return reads


def base_of_logged_reads(values: sparse.csr_matrix) -> float | None:
    """The base in which the values are logs of reads or of their shares, if there is one.

    Parameters
    ----------
    values
        Samples x features, with no stored zeros.

    Returns
    -------
    float or None
    """
    if are_whole(values.data):  # Their powers are whole too.
        return None
    whole, with_even_totals = {}, []
    for base in BASES:
        reads = unlogged(values, base)
        whole[base] = _share_of_multiples(reads)
        # Shares that were given one pseudocount add up to the same multiple of it in every sample.
        if are_even(sample_totals(reads)):
            with_even_totals.append(base)
    if max(whole.values()) >= LEAST_SHARE_WHOLE:
        return max(whole, key=whole.__getitem__)
    return with_even_totals[0] if with_even_totals else None


def _share_of_multiples(reads: sparse.csr_matrix) -> float:
    multiples = reads.data / smallest_values(reads).repeat(np.diff(reads.indptr))
    tested = multiples[(multiples > 1 + NEARLY_WHOLE) & (multiples < LARGEST_MULTIPLE)]
    n_whole = np.count_nonzero(np.abs(tested - tested.round()) <= NEARLY_WHOLE)
    return n_whole / tested.size if tested.size >= FEWEST_TESTED else 0.0
