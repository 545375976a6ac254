"""Samples made ready for trees and rules: normalised, and sorted by each feature."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.models.columns import SortedColumns, sort_columns
from q2_patterns.study.normalization import Matrix, Normalizer, fit_normalization

SIGNIFICANT_DIGITS = 12


@dataclass(frozen=True)
class Training:
    normalizer: Normalizer
    values: sparse.csr_matrix
    columns: SortedColumns
    classes: np.ndarray
    subjects: np.ndarray | None


def prepare(
    counts: Matrix, classes: np.ndarray, subjects: np.ndarray | None, normalization: str
) -> Training:
    normalizer = fit_normalization(normalization, counts)
    values = rule_values(normalizer, counts)
    return Training(normalizer, values, sort_columns(values), classes, subjects)


def rule_values(
    normalizer: Normalizer, counts: Matrix, totals: np.ndarray | None = None
) -> sparse.csr_matrix:
    """Normalised values, rounded so that rounding noise cannot part equal proportions."""
    values = sparse.csr_matrix(normalizer.apply(counts, totals))
    values.eliminate_zeros()
    if normalizer.name != "none":
        places = SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.abs(values.data)))
        scale = 10.0 ** np.minimum(places, 300)
        values.data = np.round(values.data * scale) / scale
    return values
