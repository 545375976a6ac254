"""Kernel PCA of a study, and how it changes with the kernel and sigma."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.linalg.ordination import axis_names, to_ordination, with_new_samples
from q2_patterns.linalg.spectra import Axes
from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record, Study
from q2_patterns.study.joined import JoinedTables
from q2_rulemine.algorithms.feature_values import scaled
from q2_rulemine.algorithms.settings import Kernel

if TYPE_CHECKING:
    from skbio import OrdinationResults

DIMENSIONS = 10
SWEPT_MULTIPLES = 2.0 ** np.arange(-4, 3)
SWEPT_SAMPLES = 1000
KERNEL_NAMES = {"anova": "ANOVA", "gaussian": "Gaussian", "laplace": "Laplace", "bessel": "Bessel"}


@stored
@dataclass(frozen=True)
class Projection:
    title: str
    coordinates: pd.DataFrame  # By sample id.
    proportions: np.ndarray

    @classmethod
    def of(
        cls, title: str, index: pd.Index, coordinates: np.ndarray, proportions: np.ndarray
    ) -> "Projection":
        names = axis_names(coordinates.shape[1])
        return cls(title, pd.DataFrame(coordinates, index, names), proportions)


@stored
@dataclass(frozen=True)
class Sweep:
    # kernel, sigma, pc1_share, evenness, smallest_group, automatic
    points: pd.DataFrame
    # Each kernel at its automatic sigma.
    projections: tuple[Projection, ...]
    record: Record

    def __post_init__(self) -> None:
        measures = "pc1_share", "evenness", "smallest_group"
        require_columns(self.points, "settings", "kernel", "sigma", *measures, "automatic")


@dataclass(frozen=True)
class SweepParameters:
    autoscale: bool


@dataclass(frozen=True)
class KernelChoice:
    """A kernel as the user names it, before any sigma is worked out."""

    name: str
    sigma: float | str
    degree: int
    order: int
    autoscale: bool

    def __post_init__(self) -> None:
        if self.sigma != "auto":
            _require_finite([float(self.sigma)], "sigma")

    def kernel_for(self, values: sparse.csr_matrix) -> Kernel:
        from q2_rulemine.algorithms.gram import automatic_sigma

        sigma = automatic_sigma(values, self.name) if self.sigma == "auto" else float(self.sigma)
        return Kernel(self.name, sigma, self.degree, self.order)


def kernel_title(kernel: Kernel) -> str:
    order = f", order {kernel.order}" if kernel.name == "bessel" else ""
    degree = f", degree {kernel.degree}" if kernel.name in ("anova", "bessel") else ""
    return f"{KERNEL_NAMES[kernel.name]} kernel, sigma {kernel.sigma:.4g}{degree}{order}"


def _require_finite(sigmas: Sequence[float], parameter: str) -> None:
    # QIIME 2's ranges let NaN and infinity through.
    for sigma in sigmas:
        if not 0 < sigma < math.inf:
            raise ValueError(f"`{parameter}` must be finite and above zero, and {sigma} is not.")


def kernel_pca(
    joined: JoinedTables,
    choice: KernelChoice,
    dimensions: int,
    new: Study | None = None,
    n_jobs: int | str = 1,
) -> "OrdinationResults":
    """The samples of `new` follow the study's own, on axes that they do not move."""
    from q2_rulemine.algorithms.gram import gram_matrix
    from q2_rulemine.algorithms.kernel_pca import place, principal_axes

    others = None if new is None else scaled(joined.like(new), choice.autoscale, joined.values)
    values = scaled(joined.values, choice.autoscale)
    kernel = choice.kernel_for(values)
    gram = gram_matrix(values, kernel, n_jobs)
    axes = principal_axes(gram, dimensions, n_jobs)
    ordination = as_ordination(joined.study, axes)
    if new is None:
        return ordination
    placed = place(values, others, kernel, gram, axes, n_jobs)
    return with_new_samples(ordination, new.sample_ids, placed)


def as_ordination(study: Study, axes: Axes) -> "OrdinationResults":
    measures = axes.coordinates, axes.eigenvalues, axes.proportions
    return to_ordination("Kernel PCA", study.sample_ids, *measures)


def sweep_kernels(
    joined: JoinedTables,
    choices: Sequence[KernelChoice],
    sigmas: Sequence[float] | None,
    n_jobs: int | str,
) -> Sweep:
    """Each of `choices` at its automatic sigma, and at `sigmas` or else at multiples of that."""
    from q2_rulemine.algorithms.gram import evenly_spaced
    from q2_rulemine.algorithms.kernel_pca import sweep

    _require_finite(sigmas or [], "sigmas")
    autoscale = choices[0].autoscale
    values = scaled(joined.values, autoscale)
    automatic = {choice.name: choice.kernel_for(values) for choice in choices}.values()
    kernels = [
        Kernel(own.name, float(sigma), own.degree, own.order)
        for own in automatic
        for sigma in sorted({own.sigma, *(sigmas or own.sigma * SWEPT_MULTIPLES)})
    ]
    rows = evenly_spaced(values.shape[0], SWEPT_SAMPLES)
    points, found = sweep(values[rows], kernels, n_jobs)
    points["automatic"] = [kernel in automatic for kernel in kernels]
    projections = tuple(
        Projection.of(
            kernel_title(kernel), joined.study.index[rows], axes.coordinates, axes.proportions
        )
        for kernel, axes in zip(kernels, found, strict=True)
        if kernel in automatic
    )
    settings = {"autoscaled": "yes" if autoscale else "no"}
    if rows.size < values.shape[0]:
        settings["samples in the sweep"] = f"{rows.size:,}, evenly spaced in the order of their ids"
    record = joined.record.noting(settings, parameters=SweepParameters(autoscale))
    return Sweep(points, projections, record)
