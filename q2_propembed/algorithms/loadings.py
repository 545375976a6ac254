"""PCA loadings of a table that stays sparse."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator, svds

from q2_patterns.linalg.ordination import orient
from q2_patterns.runtime.work import seeded


def pca_loadings(values: sparse.csr_matrix, count: int) -> np.ndarray:
    """Features x axes, centred and unscaled: at most `count`, and none without variance."""
    means = np.asarray(values.mean(axis=0))
    if min(values.shape) <= 2 * count + 1:
        _, strengths, axes = np.linalg.svd(values.toarray() - means, full_matrices=False)
    else:
        ones = np.ones((values.shape[0], 1))
        centered = aslinearoperator(values) - aslinearoperator(ones) @ aslinearoperator(means)
        start = seeded(0, "loadings").normal(size=min(values.shape))
        _, strengths, axes = svds(centered, count, tol=1e-5, v0=start)
    order = np.argsort(-strengths, kind="stable")[:count]
    return orient(axes[order[strengths[order] >= 1e-7 * strengths.max()]].T)
