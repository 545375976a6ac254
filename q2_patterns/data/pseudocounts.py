"""Takes off a pseudocount, or a small value that was put in place of the zeros.

Left in, it would be a larger share of shallow samples, and hide which features are absent.
"""

import numpy as np
from scipy import sparse

from q2_patterns.data.kinds import Reading, TableKind, ValueKind, read_kind
from q2_patterns.data.normalization import are_whole
from q2_patterns.data.reads import MOST_READS_OF_THE_RAREST, as_reads, smallest_values

# Reads that so often take their samples' smallest value would also be 0 somewhere.
FEWEST_TIES, LEAST_SHARE_TIED = 20, 0.1
# But one sample alone has no zeros once its absent features are filtered out. Its ones are taken
# for singletons unless they outnumber its twos further than singletons do.
MOST_PER_DOUBLETON = 10
AT_MOST_ONE_READ = 1 + 1e-6


def without_pseudocount(
    values: sparse.csr_matrix, table_type: str | None, table_kind: str
) -> tuple[sparse.csr_matrix, str, str] | None:
    """The table as it was before a small number hid its zeros, if one did.

    Parameters
    ----------
    values, table_type, table_kind
        As for `read_kind`.

    Returns
    -------
    tuple or None
        The values, what was done to them, and why.
    """
    n_samples, n_features = values.shape
    if values.nnz < n_samples * n_features:
        return None
    least = values.data.min()
    is_least = values.data == least
    if table_type == "Composition" and are_whole(values.data) and is_least.sum() > 1:
        done = f"a pseudocount of {least:g} was taken off"
        return _less(values, least), done, "It is a FeatureTable[Composition]."
    if least < 0 or table_kind not in ("auto", "counts"):
        return None
    # The counts may have been divided by their totals since, and the pseudocount with them.
    is_undivided = are_whole(values.data - least)
    # No pseudocount is over 1, and scores such as 1 to 5 span less than counts do.
    if (is_undivided and least > 1) or values.data.max() <= MOST_READS_OF_THE_RAREST * least:
        return None
    lowest = np.full(n_samples, least) if is_undivided else smallest_values(values)
    in_lowest = values.data.reshape(values.shape) / lowest[:, None]
    ties = np.count_nonzero(in_lowest == 1) - n_samples
    if ties < max(FEWEST_TIES, LEAST_SHARE_TIED * values.nnz):
        return None
    if n_samples == 1 and ties < MOST_PER_DOUBLETON * np.isclose(in_lowest, 2).sum():
        return None
    return _with_zeros(values, lowest, table_type)


def _with_zeros(
    values: sparse.csr_matrix, lowest: np.ndarray, table_type: str | None
) -> tuple[sparse.csr_matrix, str, str] | None:
    """Each sample's lowest value was either added to all its counts, or put in its empty cells."""
    by_cell = lowest.repeat(values.shape[1])
    lessened = _less(values, by_cell)
    emptied = _less(values, np.where(values.data == by_cell, by_cell, 0))
    (if_added, _), (if_filled, units) = (
        read_kind(table, table_type, "auto") for table in (lessened, emptied)
    )
    why = "No value is 0, the smallest recurs, and without it the values are"
    # Both may leave multiples of one number. The wrong one needs more reads to do so.
    needs_fewer = _reads(lessened, if_added) < _reads(emptied, if_filled)
    if needs_fewer and np.median(lowest / if_added.read_values) < AT_MOST_ONE_READ:
        return lessened, "a pseudocount was taken off", f"{why} counts."
    are_shares = units in (ValueKind.PROPORTIONS, ValueKind.PERCENTAGES)
    if are_shares or if_filled.kind is TableKind.COUNTS:
        held = "shares of a sample" if are_shares else "counts"
        return emptied, "the value that stood for absence was set to 0", f"{why} {held}."
    return None


def _reads(values: sparse.csr_matrix, reading: Reading) -> float:
    if reading.kind is not TableKind.COUNTS or reading.read_values is None:
        return np.inf
    return as_reads(values, reading.read_values).sum()


def _less(values: sparse.csr_matrix, added: np.ndarray | float) -> sparse.csr_matrix:
    rest = values.copy()
    rest.data -= added
    rest.eliminate_zeros()
    return rest
