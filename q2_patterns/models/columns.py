"""Each feature's values sorted once, without its zeros, for every fold and subset to share."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import Matrix
from q2_patterns.runtime.memory import dense, require_memory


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
    """Sorts each feature's values.

    Parameters
    ----------
    values
        Samples x features, dense or sparse.

    Returns
    -------
    SortedColumns
    """
    table = sparse.coo_matrix(values, dtype=np.float64)
    n_samples, n_features = table.shape
    signed = np.unique(table.col[table.data < 0])
    require_memory(
        70 * (table.nnz + signed.size * n_samples),
        "Sorting the table's values",
        "Remove rare features with `qiime feature-table filter-features --p-min-samples`.",
    )
    is_full = 2 * table.nnz > n_samples * n_features
    starts, rows, data = (_sort_full if is_full else _sort_sparse)(table, signed)
    is_first = np.r_[True, data[1:] != data[:-1], True]
    is_first[starts] = True
    levels = np.maximum.accumulate(np.arange(data.size) * is_first[: data.size])
    return SortedColumns(starts, rows.astype(np.uint32), data, levels.astype(np.int32))


def _sort_full(table: sparse.coo_matrix, signed: np.ndarray) -> tuple[np.ndarray, ...]:
    """Many short sorts take half the time of one long one, if few of their values are zero."""
    columns = table.T.toarray()
    rows = np.argsort(columns, axis=1)
    data = np.take_along_axis(columns, rows, axis=1)
    stored = data != 0
    stored[signed] = True
    return np.r_[0, stored.sum(axis=1).cumsum()], rows[stored], data[stored]


def _sort_sparse(table: sparse.coo_matrix, signed: np.ndarray) -> tuple[np.ndarray, ...]:
    stored = table.data != 0
    rows, features, data = table.row[stored], table.col[stored], table.data[stored]
    if signed.size:
        zero_rows, zero_columns = np.nonzero(dense(table.tocsc()[:, signed]) == 0)
        rows, features = np.r_[rows, zero_rows], np.r_[features, signed[zero_columns]]
        data = np.r_[data, np.zeros(zero_rows.size)]

    by_value = _rising_order(data)
    # Transposing is a stable counting sort by feature, several times faster than `lexsort`.
    by_feature = sparse.csr_matrix(
        (by_value, features[by_value], np.arange(data.size + 1)), (data.size, table.shape[1])
    ).tocsc()
    return by_feature.indptr.astype(np.int64), rows[by_feature.data], data[by_feature.data]


def _rising_order(data: np.ndarray) -> np.ndarray:
    """Positive numbers in single precision sort as their bits, by two fast radix sorts."""
    short = data.astype(np.float32)
    if data.min(initial=0) < 0 or (short != data).any():
        return np.argsort(data)
    high, low = np.divmod(short.view(np.uint32), 2**16)
    order = np.argsort(low.astype(np.uint16), kind="stable")
    return order[np.argsort(high.astype(np.uint16)[order], kind="stable")]


def round_between(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A round number near the middle of each gap. The exact middle could give a value away.

    Parameters
    ----------
    low, high
        The ends of the gaps.

    Returns
    -------
    np.ndarray
    """
    unit = 2.0 ** np.floor(np.log2((high - low) / 2))
    return np.rint((low + high) / 2 / unit) * unit
