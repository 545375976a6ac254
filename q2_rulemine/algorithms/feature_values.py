"""Prepares a normalised table, samples x features, without making it dense."""

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import varying

SIGNIFICANT_DIGITS = 10
# The normalisations whose values share a total.
PROPORTIONS = ("relative", "log-relative")


def deviations(values: sparse.csr_matrix) -> np.ndarray:
    """Each feature's standard deviation, with n - 1 degrees of freedom."""
    n_samples, n_features = values.shape
    means = np.bincount(values.indices, values.data, n_features) / n_samples
    squares = np.bincount(values.indices, (values.data - means[values.indices]) ** 2, n_features)
    zeros = n_samples - values.getnnz(axis=0)
    return np.sqrt((squares + zeros * means**2) / (n_samples - 1))


def scaled(
    values: sparse.csr_matrix, autoscale: bool, like: sparse.csr_matrix | None = None
) -> sparse.csr_matrix:
    """The features that vary, in `like` if it is given. Kernels need them scaled, not centred."""
    reference = values if like is None else like
    varies = varying(reference)
    kept = values[:, varies]
    if autoscale:
        kept.data = kept.data / deviations(reference)[varies][kept.indices]
    return kept


def rounded(values: sparse.csr_matrix) -> sparse.csr_matrix:
    """Restores the ties that rounding noise breaks, such as those that PQN makes."""
    tied = values.copy()
    tied.eliminate_zeros()
    exponents = np.floor(np.log10(np.abs(tied.data))).clip(-290)
    units = 10.0 ** (exponents - (SIGNIFICANT_DIGITS - 1))
    digits = np.round(tied.data / units)
    # A value just under a power of ten must land on the same number as one just over it.
    carried = np.abs(digits) >= 10**SIGNIFICANT_DIGITS
    digits[carried] /= 10
    exponents[carried] += 1
    places = SIGNIFICANT_DIGITS - 1 - exponents
    tied.data = digits * 10.0 ** np.maximum(-places, 0) / 10.0 ** np.maximum(places, 0)
    return tied
