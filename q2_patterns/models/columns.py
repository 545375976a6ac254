"""Each feature's values sorted once, without its zeros, for every fold and subset to share."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from q2_patterns.runtime.memory import dense, require_memory
from q2_patterns.study.normalization import Matrix


class SortedColumns(NamedTuple):
    """Feature j has the entries `starts[j]` to `starts[j + 1]`, in ascending order of value.

    A row without an entry is zero, and lies below every entry: a feature with negative values
    has an entry for every row.
    """

    starts: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    # The first entry of the same feature that has the same value.
    levels: np.ndarray


def sort_columns(values: Matrix) -> SortedColumns:
    table = sparse.coo_matrix(values, dtype=np.float64)
    n_samples, n_features = table.shape
    signed = np.unique(table.col[table.data < 0])
    require_memory(
        70 * (table.nnz + signed.size * n_samples),
        "Sorting the table's values",
        "Remove rare features with `qiime feature-table filter-features --p-min-samples`.",
    )
    stored = table.data != 0
    rows, features, data = table.row[stored], table.col[stored], table.data[stored]
    if signed.size:
        zero_rows, zero_columns = np.nonzero(dense(table.tocsc()[:, signed]) == 0)
        rows, features = np.r_[rows, zero_rows], np.r_[features, signed[zero_columns]]
        data = np.r_[data, np.zeros(zero_rows.size)]

    by_value = np.argsort(data)
    # Transposing is a stable counting sort by feature, several times faster than `lexsort`.
    by_feature = sparse.csr_matrix(
        (by_value, features[by_value], np.arange(data.size + 1)), (data.size, n_features)
    ).tocsc()
    starts, order = by_feature.indptr.astype(np.int64), by_feature.data
    data = data[order]
    is_first = np.r_[True, data[1:] != data[:-1], True]
    is_first[starts] = True
    levels = np.maximum.accumulate(np.arange(data.size) * is_first[: data.size])
    return SortedColumns(starts, rows[order].astype(np.uint32), data, levels.astype(np.int32))


def round_between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A round number near the middle of each gap. The exact middle could give a value away."""
    unit = 2.0 ** np.floor(np.log2((high - low) / 2))
    return np.rint((low + high) / 2 / unit) * unit
