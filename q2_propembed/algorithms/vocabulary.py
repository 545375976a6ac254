"""Which features an embedding knows, and its training from a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import thread_count
from q2_propembed.algorithms.glove import ROWS_PER_TASK, NothingToLearn, fit_glove

FEWEST_FEATURES = 5
WEIGHTINGS = ("harmonic", "count")
# What a sample's vectors can be weighted by: these learn nothing from other samples.
NORMALIZATIONS = ("asinh-relative", "asinh", "log-relative", "relative", "none")


@dataclass(frozen=True)
class TrainedVectors:
    columns: np.ndarray  # Of the table, rising.
    vectors: np.ndarray
    losses: tuple[float, ...]
    converged: bool


def prevalent_features(counts: sparse.csr_matrix, min_prevalence: int, limit: int) -> np.ndarray:
    """The columns, rising, of at most `limit` features: those in the most samples."""
    prevalence = counts.getnnz(axis=0)
    order = np.argsort(-prevalence, kind="stable")[:limit]
    return np.sort(order[prevalence[order] >= min_prevalence])


def in_sentence_order(counts: sparse.csr_matrix, columns: np.ndarray) -> np.ndarray:
    """By falling total, which fixes the distances that the harmonic weighting rests on."""
    totals = np.asarray(counts.sum(axis=0)).ravel()
    # Rounded, so that equal totals tie in whatever order they were added up.
    return columns[np.argsort(-(totals / np.abs(totals).max()).round(13)[columns], kind="stable")]


def train_vectors(
    counts: sparse.csr_matrix,
    columns: np.ndarray,
    dimensions: int,
    weighting: str,
    n_jobs: int | str = 1,
    **solver: Any,
) -> TrainedVectors:
    """At most `dimensions` properties for the features in `columns`."""
    from q2_propembed.algorithms.cooccurrence import cooccurrence

    if columns.size < 2:
        raise NothingToLearn("Fewer than two features are in `min_prevalence` samples.")
    size, dimensions = columns.size, min(dimensions, columns.size - 1)
    require_memory(
        4 * size * (size + 3 * ROWS_PER_TASK * thread_count(n_jobs) + 16 * dimensions),
        f"The co-occurrence of {counted(size, 'feature')}",
        "Raise `min_prevalence` or lower `max_features`.",
    )
    ordered = in_sentence_order(counts, columns)
    matrix = cooccurrence(counts[:, ordered], weighting, n_jobs)
    fit = fit_glove(matrix, dimensions, n_jobs=n_jobs, **solver)
    return TrainedVectors(columns, fit.vectors()[np.argsort(ordered)], fit.losses, fit.converged)
