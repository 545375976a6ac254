"""Kernel PCA of a study, and how it changes with the kernel and sigma."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.results.stored import require_columns, stored
from q2_patterns.study import Record

KERNEL_NAMES = {"anova": "ANOVA", "gaussian": "Gaussian", "laplace": "Laplace", "bessel": "Bessel"}


@stored
@dataclass(frozen=True)
class Projection:
    title: str
    coordinates: pd.DataFrame  # By sample id.
    proportions: np.ndarray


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
