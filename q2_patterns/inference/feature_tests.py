"""Tests every feature alone against the outcome, and says where each is higher."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.design.design import Design
from q2_patterns.design.shuffles import Shuffles
from q2_patterns.runtime.memory import DENSE_PREVALENCE, dense, require_memory
from q2_patterns.runtime.work import blocks, parallel_map

# Of labellings x columns x (units + features), in one task.
VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class FeatureTests:
    statistics: np.ndarray
    p_values: np.ndarray  # From each feature's own shuffles.
    q_values: np.ndarray  # From the shuffles of all features, so they can lie below the p-values.
    shuffles: str  # How they were made, in words.


def rank_tests(
    values: np.ndarray | sparse.spmatrix,
    design: Design,
    permutations: int,
    rng: np.random.Generator,
    n_jobs: int | str = 1,
) -> FeatureTests:
    """`linear_tests` of ranks. Ranking comes before averaging, or a subject with more samples would
    have more of every rare feature.

    Without confounders the statistic is Kruskal and Wallis's H or, for a number, (n - 1) times the
    square of Spearman's correlation.
    """
    return linear_tests(mid_ranks(values), design, permutations, rng, n_jobs)


def linear_tests(
    values: np.ndarray | sparse.spmatrix,
    design: Design,
    permutations: int,
    rng: np.random.Generator,
    n_jobs: int | str = 1,
    weights: np.ndarray | float = 1.0,
) -> FeatureTests:
    """Tests the share of each feature's adjusted variance that the outcome explains.

    `weights`, chosen without the labels, multiply the statistics. They change only the q-values.
    """
    units, shuffles = design.units, design.units.shuffles(permutations, rng)
    unweighted = explained(design.unit_means(sparse.csr_matrix(values)), units)

    def statistics(labellings: np.ndarray) -> np.ndarray:
        return weights * unweighted(labellings)

    observed = statistics(units.labels[None])[0]
    width = units.contrasts(units.labels[None]).shape[2] * (units.size + observed.size)
    p_values, q_values = pooled_tests(
        observed, statistics, shuffles, VALUES_AT_ONCE // width, n_jobs
    )
    return FeatureTests(observed, p_values, q_values, shuffles.description)


def explained(values: sparse.csr_matrix, units: Design) -> Callable[[np.ndarray], np.ndarray]:
    """The function from labellings to their statistics, labellings x features."""
    squares = units.adjustment.residual_squares(values)
    scale = units.adjustment.degrees_of_freedom / np.where(squares > 0, squares, np.inf)
    is_dense = values.nnz > DENSE_PREVALENCE * values.shape[0] * values.shape[1]
    by_feature = dense(values).T if is_dense else values.T.tocsr()

    def statistics(labellings: np.ndarray) -> np.ndarray:
        contrasts = units.contrasts(labellings).transpose(1, 0, 2)
        products = by_feature @ contrasts.reshape(units.size, -1)
        return (products**2).reshape(-1, *contrasts.shape[1:]).sum(axis=2).T * scale

    return statistics


def pooled_tests(
    observed: np.ndarray,
    statistics: Callable[[np.ndarray], np.ndarray],
    shuffles: Shuffles,
    batch: int,
    n_jobs: int | str = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """The p-values and q-values of statistics on one scale, where larger is further from chance.

    A q-value is the mean number of features that reach the statistic in a labelling, over the
    number that reach it in the real one. It needs no tail formula, which rare features would break.
    """
    reach = observed - 1e-9 * np.abs(observed) - 1e-12
    order = np.argsort(reach, kind="stable")

    def reaching(null: np.ndarray) -> np.ndarray:
        return null.size - np.searchsorted(np.sort(null, axis=None), reach[order])

    def tally(some: slice) -> np.ndarray:
        null = statistics(shuffles.labels[some])
        return np.array([(null >= reach).sum(axis=0), reaching(null)])

    count, found = len(shuffles.labels), reaching(observed)
    own, anywhere = np.sum(parallel_map(tally, blocks(count, batch), n_jobs, "Shuffles"), axis=0)
    if not shuffles.exact:
        own, anywhere, count = own + 1, anywhere + found, count + 1
    q_values = np.empty(observed.size)
    q_values[order] = np.minimum(np.minimum.accumulate(anywhere / count / found), 1)
    return own / count, q_values


def mid_ranks(values: np.ndarray | sparse.spmatrix) -> sparse.csr_matrix:
    """Each feature's mid-ranks less that of zero, so that a sparse table stays sparse."""
    table = sparse.csc_matrix(values, dtype=np.float64, copy=True)
    table.eliminate_zeros()
    require_memory(
        60 * table.nnz,
        "Ranking the table's values",
        "Remove rare features with `qiime feature-table filter-features --p-min-samples`.",
    )
    lengths = np.diff(table.indptr)
    features = np.repeat(np.arange(lengths.size), lengths)
    by_value = np.argsort(table.data)
    # NumPy sorts short integers by radix, several times faster.
    keys = features.astype(np.min_scalar_type(lengths.size))
    order = by_value[np.argsort(keys[by_value], kind="stable")]
    data = table.data[order]
    # Equal proportions can differ in their last digits, and are still tied.
    rises = np.diff(data, prepend=-np.inf) > 1e-12 * np.abs(data)
    starts = np.flatnonzero(rises | (np.diff(features, prepend=-1) > 0))
    ties = np.diff(starts, append=data.size)
    among_stored = np.repeat(starts + ties / 2, ties) - table.indptr[features]
    zeros, negatives = table.shape[0] - lengths, np.bincount(features, data < 0, lengths.size)
    table.data[order] = among_stored - negatives[features] + np.sign(data) * zeros[features] / 2
    return table.tocsr()


def higher_in(
    values: np.ndarray | sparse.spmatrix,
    design: Design,
    ends: tuple[str, str] = ("low values", "high values"),
) -> np.ndarray:
    """Each feature's class of highest mean rank, so that no outlier decides; '' if there is none.

    For a number it is one of `ends`. Subjects count once, and confounders are allowed for.
    """
    units, ranks = design.units, design.unit_means(mid_ranks(values))
    assert units.outcome is not None
    columns = units.adjustment.residuals(units.outcome.columns(units.labels))
    effects = (ranks.T @ columns) @ np.linalg.pinv(columns.T @ columns, 1e-10, hermitian=True)
    levels = np.round(np.column_stack([np.zeros(len(effects)), effects]), 9)
    names = np.array(ends if design.numeric else design.class_names, dtype=object)
    return np.where(np.ptp(levels, axis=1) > 0, names[levels.argmax(axis=1)], "")
