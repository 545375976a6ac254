"""Kernel PCA, and the sweep over its kernels and sigma."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import biom
import numpy as np
import pandas as pd
from q2_types.ordination import PCoAResults
from qiime2.plugin import Bool, Int, List, Range
from scipy import sparse
from skbio import OrdinationResults

from q2_patterns.linalg.ordination import axis_names, to_ordination
from q2_patterns.linalg.spectra import Axes
from q2_patterns.plugin.parameters import Argument, Positive, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study.joined import JoinedTables, open_joined
from q2_rulemine.actions.other_table import OTHER_TABLE_ARGUMENTS
from q2_rulemine.algorithms.feature_values import scaled
from q2_rulemine.analyses.kernel_pca import KERNEL_NAMES, Projection, Sweep
from q2_rulemine.artifacts.kernel_sweep import KernelPCASweep
from q2_rulemine.examples.unlabelled import ordinate_a_table, show_a_sweep, try_every_kernel
from q2_rulemine.reports.kernel_sweep import sweep_page

if TYPE_CHECKING:
    from q2_rulemine.algorithms.gram import Kernel

DIMENSIONS = 10
SWEPT_MULTIPLES = 2.0 ** np.arange(-4, 3)
SWEPT_SAMPLES = 1000

ARGUMENTS = OTHER_TABLE_ARGUMENTS | {
    "kernel": Argument(
        one_of(KERNEL_NAMES),
        "How alike two samples are, at a distance r. 'anova': exp(-sigma d^2) summed over the "
        "features' differences d, so that no feature counts for more than 1. 'gaussian': "
        "exp(-sigma r^2). 'laplace': exp(-sigma r). 'bessel': a damped wave in sigma r.",
    ),
    "sigma": Argument(
        Positive | one_of(["auto"]),
        "The kernel's scale, as in R's kernlab: the larger, the more local. 'auto' is one over "
        "the median, among pairs of samples, of what sigma multiplies (for 'anova', r^2 per "
        "feature). The paper's is 0.135, with 'anova'.",
    ),
    "degree": Argument(Int % Range(1, 11), "The power that 'anova' and 'bessel' are raised to."),
    "order": Argument(Int % Range(0, 21), "The order of the Bessel function."),
    "autoscale": Argument(Bool, "Divide each feature by its standard deviation."),
    "number_of_dimensions": Argument(Int % Range(2, None), "The most axes to keep."),
    "kernels": Argument(List[one_of(KERNEL_NAMES)], "The kernels to try; by default, all four."),
    "sigmas": Argument(
        List[Positive],
        "The values to try beside each kernel's automatic one; by default, from a sixteenth of "
        "that to four times it.",
    ),
}
PCOA = Argument(PCoAResults, "The samples' scores, and each axis's share of the kernel's variance.")
SWEEP = Argument(KernelPCASweep, "The first axis's share and the groups' evenness, by setting.")
CITATIONS = ["shiokawa2018", "scholkopf1998", "karatzoglou2004"]


@single_blas_thread
def kpca(
    table: biom.Table,
    other_table: biom.Table = None,
    kernel: str = "anova",
    sigma: float = "auto",  # type: ignore[assignment]
    degree: int = 1,
    order: int = 1,
    autoscale: bool = True,
    normalization: str = "relative",
    other_normalization: str = "none",
    number_of_dimensions: int = DIMENSIONS,
    n_jobs: int = 1,
) -> OrdinationResults:
    from q2_rulemine.algorithms.gram import gram_matrix
    from q2_rulemine.algorithms.kernel_pca import principal_axes

    joined = open_joined(table, other_table, normalization, other_normalization)
    values = scaled(joined.values, autoscale)
    gram = gram_matrix(values, kernel_for(values, kernel, sigma, degree, order), n_jobs)
    return as_ordination(joined, principal_axes(gram, number_of_dimensions, n_jobs))


def kernel_for(
    values: sparse.csr_matrix, name: str, sigma: float | str, degree: int, order: int
) -> "Kernel":
    from q2_rulemine.algorithms.gram import Kernel, automatic_sigma

    chosen = automatic_sigma(values, name) if sigma == "auto" else float(sigma)
    return Kernel(name, chosen, degree, order)


def as_ordination(joined: JoinedTables, axes: Axes) -> OrdinationResults:
    ids = joined.study.sample_ids
    return to_ordination("Kernel PCA", ids, axes.coordinates, axes.eigenvalues, axes.proportions)


def projection(title: str, index: pd.Index, axes: Axes) -> Projection:
    names = axis_names(axes.coordinates.shape[1])
    return Projection(title, pd.DataFrame(axes.coordinates, index, names), axes.proportions)


def kernel_title(kernel: "Kernel") -> str:
    order = f", order {kernel.order}" if kernel.name == "bessel" else ""
    degree = f", degree {kernel.degree}" if kernel.name in ("anova", "bessel") else ""
    return f"{KERNEL_NAMES[kernel.name]} kernel, sigma {kernel.sigma:.4g}{degree}{order}"


@single_blas_thread
def kpca_sweep(
    table: biom.Table,
    other_table: biom.Table = None,
    kernels: list = None,
    sigmas: list = None,
    degree: int = 1,
    order: int = 1,
    autoscale: bool = True,
    normalization: str = "relative",
    other_normalization: str = "none",
    missing_samples: str = "error",
    n_jobs: int = 1,
) -> Sweep:
    joined = open_joined(
        table, other_table, normalization, other_normalization, missing_samples=missing_samples
    )
    return swept(joined, autoscale, kernels or list(KERNEL_NAMES), sigmas, degree, order, n_jobs)


def swept(
    joined: JoinedTables,
    autoscale: bool,
    names: Sequence[str],
    sigmas: Sequence[float] | None,
    degree: int,
    order: int,
    n_jobs: int,
) -> Sweep:
    from q2_rulemine.algorithms.gram import Kernel, automatic_sigma, evenly_spaced
    from q2_rulemine.algorithms.kernel_pca import sweep

    values = scaled(joined.values, autoscale)
    automatic = {name: automatic_sigma(values, name) for name in names}
    kernels = [
        Kernel(name, float(sigma), degree, order)
        for name, own in automatic.items()
        for sigma in sorted({own, *(sigmas or own * SWEPT_MULTIPLES)})
    ]
    rows = evenly_spaced(values.shape[0], SWEPT_SAMPLES)
    points, found = sweep(values[rows], kernels, n_jobs)
    points["automatic"] = points["sigma"] == points["kernel"].map(automatic)
    projections = tuple(
        projection(kernel_title(kernels[point]), joined.study.index[rows], found[point])
        for point in np.flatnonzero(points["automatic"])
    )
    settings = {"autoscaled": "yes" if autoscale else "no"}
    if rows.size < values.shape[0]:
        settings["samples in the sweep"] = f"{rows.size:,}, evenly spaced in the order of their ids"
    return Sweep(points, projections, joined.record.noting(settings))


def plot_kpca_sweep(output_dir: str, sweep: Sweep) -> None:
    write_page(output_dir, "Kernels and sigma", sweep_page(sweep))


def register(registry: Registry) -> None:
    registry.method(
        kpca,
        name="Kernel principal component analysis",
        description=(
            "Normalises and autoscales a table, and ordinates its samples through a nonlinear "
            "kernel. Scores and eigenvalues are those of R's kernlab. `kpca-sweep` shows the "
            "automatic sigma, and what others would give."
        ),
        arguments=ARGUMENTS,
        outputs={"pcoa": PCOA},
        citations=CITATIONS,
        examples=[ordinate_a_table],
    )
    registry.method(
        kpca_sweep,
        name="Try kernel PCA over kernels and sigma",
        description=(
            "Gives the first axis's share of the variance, and the evenness of the four sign "
            f"groups, for each kernel and sigma. It uses at most {SWEPT_SAMPLES:,} samples."
        ),
        arguments=ARGUMENTS,
        outputs={"sweep": SWEEP},
        citations=CITATIONS,
        examples=[try_every_kernel],
    )
    registry.visualizer(
        plot_kpca_sweep,
        name="Show a sweep over kernels and sigma",
        description="The curves of the sweep, and each kernel's ordination at its automatic sigma.",
        arguments={"sweep": SWEEP},
        citations=["shiokawa2018"],
        examples=[show_a_sweep],
    )
