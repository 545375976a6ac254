"""Samples made ready for trees and rules: normalised, and sorted by each feature."""

import copy
import threading
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import Matrix, Normalizer, fit_normalization
from q2_patterns.design.design import Design
from q2_patterns.design.privacy import widely_held
from q2_patterns.models.columns import SortedColumns, sort_columns

# Double precision holds about 16 digits, of which a division and a sum can spoil the last few.
SIGNIFICANT_DIGITS = 12
# Of the actions' normalisations, these keep a number for each feature, with so many digits.
LEARNED_BY_FEATURE, STORED_DIGITS = ("pqn", "feature-sum"), 2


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
        return self if rows.size == self.design.size else self.take(rows)

    def take(self, rows: np.ndarray) -> "SortedTable":
        """Some of the samples, which need no sorting again."""
        columns = _columns_of(self.columns, rows, self.design.size)
        return SortedTable(self.normalizer, self.values[rows], columns, self.design.take(rows))

    def under(self, design: Design) -> "SortedTable":
        """The same samples with other labels, or without their confounders."""
        return replace(self, design=design)


def _columns_of(columns: SortedColumns, rows: np.ndarray, n_samples: int) -> SortedColumns:
    places = np.full(n_samples, -1, dtype=np.int32)
    places[rows] = np.arange(rows.size)
    new_rows = places.take(columns.rows)
    is_kept = new_rows >= 0
    kept_before = np.zeros(is_kept.size + 1, dtype=np.int32)
    np.cumsum(is_kept, out=kept_before[1:])
    return SortedColumns(
        starts=kept_before[columns.starts].astype(np.int64),
        rows=new_rows[is_kept].view(np.uint32),
        values=columns.values[is_kept],
        levels=kept_before.take(columns.levels[is_kept]),
    )


class FoldSource:
    """A study's samples as learners get them, which the harness indexes by a fold's rows.

    A normalisation that learns nothing from the samples is the same in every fold, so the table is
    sorted once for all of them.
    """

    def __init__(self, counts: Matrix, design: Design) -> None:
        self._counts, self._design = counts, design
        self._rows: np.ndarray | None = None
        self._sorted: dict[tuple[str, bool], SortedTable] = {}
        self._sorting = threading.Lock()

    def __getitem__(self, rows: np.ndarray) -> "FoldSource":
        fold = copy.copy(self)
        fold._rows = rows if self._rows is None else self._rows[rows]
        return fold

    @property
    def counts(self) -> Matrix:
        return self._counts if self._rows is None else self._counts[self._rows]

    def prepared(
        self, design: Design, normalization: str, sums: sparse.spmatrix | None = None
    ) -> SortedTable:
        """As `prepare` gives these samples. A study has one set of `sums`."""
        if self._rows is not None and normalization in LEARNED_BY_FEATURE:
            return prepare(self.counts, design, normalization, sums)
        key = normalization, sums is not None
        with self._sorting:
            if key not in self._sorted:
                self._sorted[key] = prepare(self._counts, self._design, normalization, sums)
        whole = self._sorted[key]
        return (whole if self._rows is None else whole.take(self._rows)).under(design)


def prepare(
    counts: Matrix, design: Design, normalization: str, sums: sparse.spmatrix | None = None
) -> SortedTable:
    """Normalises and sorts samples x features. `sums` is as in `rule_values`."""
    normalizer = fit_normalization(normalization, counts)
    if normalization in LEARNED_BY_FEATURE:
        # A rule set stores these. A median is one sample's value, and so is a rare feature's total.
        coarse = rounded_to(normalizer.statistics, STORED_DIGITS)
        normalizer = replace(normalizer, statistics=coarse * widely_held(counts, design))
    values = rule_values(normalizer, counts, sums=sums)
    return SortedTable(normalizer, values, sort_columns(values), design)


def rounded_to(values: np.ndarray, digits: int) -> np.ndarray:
    """To so many significant digits."""
    places = digits - 1 - np.floor(np.log10(np.maximum(np.abs(values), np.finfo(float).tiny)))
    scale = 10.0 ** np.minimum(places, 300)
    return np.round(values * scale) / scale


def rule_values(
    normalizer: Normalizer,
    counts: Matrix,
    totals: np.ndarray | None = None,
    sums: sparse.spmatrix | None = None,
    only: np.ndarray | None = None,
) -> sparse.csr_matrix:
    """Normalised values, rounded so that rounding noise cannot part equal proportions.

    Each column of `sums` marks some features, and adds a column with their sum. With `only`, the
    other columns are left empty, which saves rounding them.
    """
    values = sparse.csr_matrix(normalizer.apply(counts, totals))
    if sums is not None:
        values = sparse.hstack([values, values @ sums], format="csr")
    if only is not None:
        is_wanted = np.bincount(only, minlength=values.shape[1]) > 0
        values.data *= is_wanted[values.indices]
    values.eliminate_zeros()
    if normalizer.name != "none" or sums is not None:
        values.data = rounded_to(values.data, SIGNIFICANT_DIGITS)
    return values
