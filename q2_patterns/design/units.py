"""Averages the samples of each unit, for `Design.unit_means`."""

import numpy as np
from scipy import sparse
from scipy.stats import kruskal

from q2_patterns.design.codes import averaging, first_rows, lowest_at_quantile, members
from q2_patterns.design.significance import HINT
from q2_patterns.runtime.work import seeded


def even_averaging(units: np.ndarray, groups: np.ndarray) -> sparse.csr_matrix:
    """Where one group is sampled more often, its units use only some of their samples.

    A mean of many samples varies less and is seldom zero, which would give the group away.
    """
    sizes, groups = np.bincount(units), groups[first_rows(units)]
    by_group = [sizes[rows] for rows in members(groups)]
    if not np.ptp(sizes) or len(by_group) < 2 or kruskal(*by_group).pvalue > HINT:
        return averaging(units)
    rng, counts = seeded(0, "even sampling"), lowest_at_quantile(sizes, groups).astype(int)
    drawn = zip(members(units), counts, strict=True)
    rows = np.concatenate([rng.permutation(own)[:count] for own, count in drawn])
    return averaging(units[rows]) @ sparse.identity(units.size, format="csr")[rows]
