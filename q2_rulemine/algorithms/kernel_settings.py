"""A kernel and its settings. Importing this does not import numba."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kernel:
    name: str  # anova, gaussian, laplace or bessel
    sigma: float = 1.0
    degree: int = 1
    order: int = 1
