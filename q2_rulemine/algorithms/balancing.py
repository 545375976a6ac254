"""Trees and RIPPER take no weights, so they even out classes by the samples that they draw."""

import numpy as np

from q2_patterns.design.codes import cross_counts, members
from q2_patterns.design.design import Design

# RIPPER learns from so many times the middle class's samples of any class, or from this many.
LARGEST_RATIO, ALWAYS_KEPT = 2, 30


def cells_of(design: Design) -> np.ndarray:
    """Each sample's place in a flattened table of strata by classes."""
    return design.strata * (design.labels.max() + 1) + design.labels


def matched_sizes(design: Design, mix: np.ndarray) -> np.ndarray:
    """Strata x classes: the samples to draw, so that every stratum has its classes as in `mix`.

    No confounder then follows the classes. Of several classes the middle one sets a stratum's
    size, since one that happens to be scarce there would empty it.
    """
    counts = cross_counts(design.strata, design.labels)
    ratios = np.where(counts > 0, counts / np.maximum(mix, 1), np.nan)
    scales = np.nanquantile(ratios, 0.5, axis=1, method="lower")
    is_mixed = np.count_nonzero(counts, axis=1) > 1
    if is_mixed.any():
        scales *= is_mixed
    return np.minimum(counts, np.ceil(np.outer(scales, mix) - 1e-9)).astype(np.int64)


def learning_rows(design: Design, equal_classes: bool, rng: np.random.Generator) -> np.ndarray:
    """The sorted rows that RIPPER grows its rules on: all of them, in a balanced study."""
    sizes = np.bincount(design.labels)
    if equal_classes:
        middle = np.quantile(sizes[sizes > 0], 0.5, method="lower")
        sizes = np.minimum(sizes, max(LARGEST_RATIO * middle, ALWAYS_KEPT))
    cells, wanted = cells_of(design), matched_sizes(design, sizes).ravel()
    drawn = [rng.permutation(rows)[: wanted[cells[rows[0]]]] for rows in members(cells)]
    return np.sort(np.concatenate(drawn))
