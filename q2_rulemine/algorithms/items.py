"""Turns features and metadata into items: things that a sample has or lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.work import blocks

ABSENT, HELD, UNKNOWN = 0, 1, -1
DEEPER_AUROC = 0.65


@dataclass(frozen=True)
class Item:
    variable: str
    block: str
    level: str
    # The quantile that a high item lies above, or a low one below. NaN for a category.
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
    # No item is held by more samples than its feature is.
    common = np.flatnonzero(values.getnnz(axis=0) >= min_count)
    require_memory(
        24 * common.size * n_samples,
        f"Mining {common.size:,} features in {n_samples:,} samples",
        "Raise `min_support`.",
    )
    by_feature = values.T.tocsr()
    for some in blocks(common.size, 1_000_000 // n_samples):
        rows = by_feature[common[some]].toarray()
        limits = np.quantile(rows, [quantile, 1 - quantile], axis=1).T
        for feature, row, (low, high) in zip(common[some], rows, limits, strict=True):
            for level, limit, held in (("high", high, row > high), ("low", low, row < low)):
                if np.count_nonzero(held) >= min_count:
                    yield Item(names[feature], block_of[feature], level, limit, held.view(np.int8))


def metadata_items(
    frame: pd.DataFrame, block: str, quantile: float, min_count: int
) -> Iterator[Item]:
    """High and low for numbers; an item per value for text, and for numbers with two values."""
    for name, values in frame.items():
        if values.dtype.kind == "f" and values.nunique() > 2:
            low, high = values.quantile([quantile, 1 - quantile])
            levels = [("high", high, values > high), ("low", low, values < low)]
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


def varies_within(states: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Whether some subject both holds and lacks each item."""
    members = sparse.csr_matrix(
        (np.ones(subjects.size, bool), (subjects, np.arange(subjects.size)))
    )
    return ((members @ (states == HELD).T) & (members @ (states == ABSENT).T)).any(axis=0)


def follows_depth(states: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Whether the samples that hold each item have clearly higher totals than the rest."""
    if np.ptp(totals) <= 1e-3 * np.abs(totals).max():  # Proportions, or a rarefied table.
        return np.zeros(len(states), bool)
    held = states == HELD
    ranks = (rankdata(totals) - (totals.size + 1) / 2).astype(np.float32)
    sizes = held.sum(axis=1)
    return 0.5 + held @ ranks / np.maximum(sizes * (totals.size - sizes), 1) >= DEEPER_AUROC
