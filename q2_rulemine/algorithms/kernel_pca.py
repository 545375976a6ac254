"""Kernel PCA (Schölkopf et al. 1998), and how it changes with the kernel and sigma."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.design.design import Design
from q2_patterns.linalg.ordination import orient
from q2_patterns.linalg.spectra import Axes, shares
from q2_patterns.linalg.symmetric import CELLS_PER_TASK, centered_axes, triangle_product
from q2_patterns.runtime.work import blocks, parallel_map, progress
from q2_rulemine.algorithms.gram import gram_matrix, kernel_products
from q2_rulemine.algorithms.orthants import evenness, orthant_codes
from q2_rulemine.algorithms.settings import Kernel


def principal_axes(gram: np.ndarray, dimensions: int, n_jobs: int | str = 1) -> Axes:
    """kernlab's eigenvalues and scores; the scores are sqrt(n) times scikit-learn's."""
    coordinates, eigenvalues = centered_axes(gram, dimensions, n_jobs)
    size = len(gram)
    total = np.trace(gram) - triangle_product(gram, n_jobs)(np.ones(size)).mean()
    return Axes(orient(coordinates * np.sqrt(size)), eigenvalues / size, shares(eigenvalues, total))


def place(
    values: sparse.csr_matrix,
    new: sparse.csr_matrix,
    kernel: Kernel,
    gram: np.ndarray,
    axes: Axes,
    n_jobs: int | str = 1,
) -> np.ndarray:
    """The scores of `new` samples on the `axes` that `values`, whose kernel is `gram`, gave."""
    factors = axes.coordinates / (len(gram) * np.where(axes.eigenvalues, axes.eigenvalues, np.inf))
    # The factors sum to zero, so of the centring only the training means are left.
    return kernel_products(values, new, kernel, factors, n_jobs) - gram.mean(axis=0) @ factors


def adjust_kernel(gram: np.ndarray, design: Design) -> np.ndarray:
    """Takes any confounders out of the rows and the columns, in place."""
    if not design.adjusted:
        return gram
    for side in (gram, gram.T):
        for some in progress(blocks(len(gram), CELLS_PER_TASK // len(gram))):
            side[:, some] = design.confounders.residuals(side[:, some])
    return gram


def sweep(
    values: sparse.csr_matrix, kernels: Sequence[Kernel], n_jobs: int | str
) -> tuple[pd.DataFrame, list[Axes]]:
    """A row for each kernel, and its first two axes."""
    found = parallel_map(
        lambda kernel: principal_axes(gram_matrix(values, kernel), 2), kernels, n_jobs, "Sweep"
    )
    sizes = [np.bincount(orthant_codes(axes.coordinates), minlength=4) for axes in found]
    columns = {
        "kernel": [kernel.name for kernel in kernels],
        "sigma": [kernel.sigma for kernel in kernels],
        "pc1_share": [axes.proportions[0] for axes in found],
        "evenness": [evenness(counts) for counts in sizes],
        "smallest_group": [counts.min() for counts in sizes],
    }
    return pd.DataFrame(columns), found
