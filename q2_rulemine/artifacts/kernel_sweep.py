"""How kernel PCA changes with the kernel and sigma."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from qiime2.plugin import SemanticType

from q2_patterns.artifacts.formats import ResultDirectoryFormat
from q2_patterns.plugin.registry import Registry
from q2_patterns.results.stored import require_columns
from q2_patterns.study import Record

KernelPCASweep = SemanticType("KernelPCASweep")

KERNEL_NAMES = {"anova": "ANOVA", "gaussian": "Gaussian", "laplace": "Laplace", "bessel": "Bessel"}


@dataclass(frozen=True)
class Projection:
    title: str
    coordinates: pd.DataFrame  # By sample id.
    proportions: np.ndarray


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


class KernelPCASweepDirFmt(ResultDirectoryFormat):
    result = Sweep


def register(registry: Registry) -> None:
    registry.result(
        KernelPCASweep,
        KernelPCASweepDirFmt,
        "The first axis's share and the evenness of the sign groups, by kernel and sigma.",
        views={pd.DataFrame: lambda sweep: sweep.points},
    )
