"""Takes off a pseudocount.

Left in, it would be a larger share of shallow samples, and hide which features are absent.
"""

import numpy as np
from scipy import sparse

from q2_patterns.data.kinds import TableKind, read_kind
from q2_patterns.data.normalization import are_whole
from q2_patterns.data.reads import MOST_READS_OF_THE_RAREST, smallest_values

# Reads that so often take their samples' smallest value would also be 0 somewhere.
FEWEST_TIES, LEAST_SHARE_TIED = 20, 0.1
# But one sample alone has no zeros once its absent features are filtered out. Its ones are taken
# for singletons unless they outnumber its twos further than singletons do.
MOST_PER_DOUBLETON = 10


def without_pseudocount(
    values: sparse.csr_matrix, table_type: str | None, table_kind: str
) -> tuple[sparse.csr_matrix, str, str] | None:
    """The table as it was before a number was added to every count, if one was.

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
    added = least if is_undivided else smallest_values(values).repeat(n_features)
    ties = np.count_nonzero(values.data == added) - n_samples
    if ties < max(FEWEST_TIES, LEAST_SHARE_TIED * values.nnz):
        return None
    counts = _less(values, added)
    if n_samples == 1 and least == 1 and ties < MOST_PER_DOUBLETON * np.sum(values.data == 2):
        return None
    if read_kind(counts, table_type, "auto")[0].kind is not TableKind.COUNTS:
        return None
    reason = "No value is 0, the smallest recurs, and without it the values are counts."
    return counts, "a pseudocount was taken off", reason


def _less(values: sparse.csr_matrix, added: np.ndarray | float) -> sparse.csr_matrix:
    rest = values.copy()
    rest.data -= added
    rest.eliminate_zeros()
    return rest
