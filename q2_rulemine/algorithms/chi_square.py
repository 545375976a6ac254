"""Kruskal and Wallis's own test, which needs no shuffles but fails for rare features."""

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from q2_patterns.design.design import Design
from q2_patterns.inference.feature_tests import explained, mid_ranks


def chi_square_tests(values: sparse.csr_matrix, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's H between the classes, and its p-value from the chi-square distribution."""
    frame = design.frame
    statistics = explained(mid_ranks(values), frame)(frame.observed[np.newaxis])[0]
    return statistics, chdtrc(max(frame.n_contrasts, 1), statistics)
