"""Samples made ready for trees and rules: normalised, and sorted by each feature."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import Matrix, Normalizer, fit_normalization
from q2_patterns.design.design import Design
from q2_patterns.models.columns import SortedColumns, sort_columns

SIGNIFICANT_DIGITS = 12


@dataclass(frozen=True)
class SortedTable:
    normalizer: Normalizer
    values: sparse.csr_matrix
    columns: SortedColumns
    design: Design

    @property
    def classes(self) -> np.ndarray:
        return self.design.labels

    def evenly_sampled(self) -> "SortedTable":
        """With as many samples a subject in every class, so that shuffles keep the classes' sizes.

        A ranking needs that, since the credit that a split earns depends on those sizes.
        """
        rows = self.design.even_rows
        if rows.size == self.design.size:
            return self
        values = self.values[rows]
        return SortedTable(self.normalizer, values, sort_columns(values), self.design.take(rows))

    def under(self, design: Design) -> "SortedTable":
        """The same samples with other labels, or without their confounders."""
        return replace(self, design=design)


def prepare(
    counts: Matrix, design: Design, normalization: str, sums: sparse.spmatrix | None = None
) -> SortedTable:
    normalizer = fit_normalization(normalization, counts)
    values = rule_values(normalizer, counts, sums=sums)
    return SortedTable(normalizer, values, sort_columns(values), design)


def rule_values(
    normalizer: Normalizer,
    counts: Matrix,
    totals: np.ndarray | None = None,
    sums: sparse.spmatrix | None = None,
) -> sparse.csr_matrix:
    """Normalised values, rounded so that rounding noise cannot part equal proportions.

    Each column of `sums` marks some features, and adds a column with their sum.
    """
    values = sparse.csr_matrix(normalizer.apply(counts, totals))
    if sums is not None:
        values = sparse.hstack([values, values @ sums], format="csr")
    values.eliminate_zeros()
    if normalizer.name != "none" or sums is not None:
        places = SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(np.abs(values.data)))
        scale = 10.0 ** np.minimum(places, 300)
        values.data = np.round(values.data * scale) / scale
    return values
