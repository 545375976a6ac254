"""Arithmetic on integer codes, such as each sample's subject, class or stratum."""

import numpy as np
from scipy import sparse


def crossed(*columns: np.ndarray) -> np.ndarray:
    """A code for each combination of values, numbered from 0 in their sorted order.

    Parameters
    ----------
    *columns
        Values of any kind, one for each row.

    Returns
    -------
    np.ndarray
        A code for each row, without gaps.
    """
    codes = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        levels, own = np.unique(column, return_inverse=True)
        codes = np.unique(codes * levels.size + own, return_inverse=True)[1]
    return codes


def first_rows(codes: np.ndarray) -> np.ndarray:
    """The first row that has each code.

    Parameters
    ----------
    codes
        An integer for each row.

    Returns
    -------
    np.ndarray
        In the order of the codes.
    """
    return np.unique(codes, return_index=True)[1]


def in_order_of_first_rows(codes: np.ndarray) -> np.ndarray:
    """The same grouping, numbered as its groups first occur. Codes have no gaps.

    Parameters
    ----------
    codes
        An integer for each row.

    Returns
    -------
    np.ndarray
    """
    return crossed(first_rows(codes)[codes])


def members(codes: np.ndarray) -> list[np.ndarray]:
    """The rows that have each code.

    Parameters
    ----------
    codes
        An integer for each row.

    Returns
    -------
    list of np.ndarray
        In the order of the codes.
    """
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def varies_within(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, whether the rows with its code differ in `values`. Codes have no gaps.

    Parameters
    ----------
    codes, values
        One of each for every row.

    Returns
    -------
    np.ndarray
        Of booleans.
    """
    return (np.bincount(codes, values != values[first_rows(codes)][codes]) > 0)[codes]


def cross_counts(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Counts samples by two codes at once.

    Parameters
    ----------
    rows, columns
        Two codes for each sample.

    Returns
    -------
    np.ndarray
        The samples that have each pair of codes.
    """
    shape = rows.max() + 1, columns.max() + 1
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def averaging(codes: np.ndarray) -> sparse.csr_matrix:
    """The matrix whose product with a table gives the mean row of each code.

    Parameters
    ----------
    codes
        An integer for each row, without gaps.

    Returns
    -------
    sparse.csr_matrix
        Codes x rows.
    """
    return sparse.csr_matrix((1 / np.bincount(codes)[codes], (codes, np.arange(codes.size))))


def lowest_at_quantile(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each row, the lowest value that any code has at the row's quantile among its own.

    Parameters
    ----------
    values, codes
        One of each for every row.

    Returns
    -------
    np.ndarray
        Never above the row's own value.
    """
    quantiles, lowest = np.empty(values.size), values.astype(np.float64)
    by_code = [rows[np.argsort(values[rows], kind="stable")] for rows in members(codes)]
    for rows in by_code:
        quantiles[rows] = (np.arange(rows.size) + 0.5) / rows.size
    for rows in by_code:
        lowest = np.minimum(lowest, np.interp(quantiles, quantiles[rows], values[rows]))
    return lowest
