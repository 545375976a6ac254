"""Turns features and metadata into items: things that a sample has or lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from q2_patterns.data.cells import is_number
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks

ABSENT, HELD, UNKNOWN = 0, 1, -1


@dataclass(frozen=True)
class Item:
    variable: str
    block: str
    level: str
    # The value that a high item lies above, or a low one below. NaN for a category.
    threshold: float
    states: np.ndarray  # By sample: HELD, ABSENT or UNKNOWN.


def feature_items(
    values: sparse.csr_matrix,
    names: Sequence[str] | np.ndarray,
    block_of: Sequence[str] | np.ndarray,
    quantile: float,
    min_count: int,
) -> Iterator[Item]:
    """The high and low items that at least `min_count` samples hold."""
    n_samples = values.shape[0]
    # A feature that few samples hold has no high item, and so no low one.
    common = np.flatnonzero(values.getnnz(axis=0) >= min_count)
    require_memory(
        24 * common.size * n_samples,
        f"Mining {common.size:,} features in {n_samples:,} samples",
        "Raise `min_support`.",
    )
    by_feature = values.T.tocsr()
    for some in blocks(common.size, 1_000_000 // n_samples):
        rows = by_feature[common[some]].toarray()
        for feature, row, low, high in zip(
            common[some], rows, *_limits(rows, quantile, absent=0), strict=True
        ):
            for level, limit, held in (("high", high, row > high), ("low", low, row < low)):
                if np.count_nonzero(held) >= min_count:
                    yield Item(names[feature], block_of[feature], level, limit, held.view(np.int8))


def _limits(rows: np.ndarray, quantile: float, absent: float = np.nan) -> list[np.ndarray]:
    """For each row, the values that low ones lie below and that high ones lie above.

    They are its quantiles, unless so many values tie at an end that nothing lies beyond: those
    values are then that end's item. Being `absent` is never high. It is low only if the top ties
    too, as with codes such as 0 and 1, since most taxa are absent from most samples.
    """
    low, high = np.quantile(rows, [quantile, 1 - quantile], axis=1)
    least, most = rows.min(axis=1), rows.max(axis=1)
    tied_top = (least < most) & (high == most) & (most != absent)
    for row in np.flatnonzero((least < most) & (low == least) & ((least != absent) | tied_top)):
        low[row] = rows[row][rows[row] > least[row]].min()
    for row in np.flatnonzero(tied_top):
        high[row] = rows[row][rows[row] < most[row]].max()
    return [low, high]


def metadata_items(
    frame: pd.DataFrame, block: str, quantile: float, min_count: int
) -> Iterator[Item]:
    """High and low for numbers; an item per value for text, and for two or three numbers."""
    for name, values in frame.items():
        if is_number(values) and values.nunique() > 2:
            (low,), (high,) = _limits(values.dropna().to_numpy()[None], quantile)
            levels = [("high", high, values > high), ("low", low, values < low)]
            if values.nunique() == 3:
                levels.append(("middle", np.nan, values.between(low, high)))
        else:
            sizes = values.value_counts().sort_index()
            levels = [
                (value if isinstance(value, str) else f"{value:.15g}", np.nan, values == value)
                for value in sizes.index[sizes >= min_count]
            ]
        for level, limit, held in levels:
            if held.sum() >= min_count:
                states = np.where(values.isna(), UNKNOWN, held).astype(np.int8)
                yield Item(str(name), block, level, limit, states)


def changes_within(states: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Whether some subject both holds and lacks each item."""
    members = sparse.csr_matrix(
        (np.ones(subjects.size, bool), (subjects, np.arange(subjects.size)))
    )
    return ((members @ (states == HELD).T) & (members @ (states == ABSENT).T)).any(axis=0)
