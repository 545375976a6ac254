"""Tests every feature alone against the outcome, and says where each is higher."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.design.design import Design
from q2_patterns.design.draws import Draws
from q2_patterns.design.frame import Frame
from q2_patterns.runtime.memory import DENSE_PREVALENCE, dense, require_memory
from q2_patterns.runtime.work import parallel_map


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
    """Tests each feature's ranks against the outcome.

    For independent samples without confounders the statistic is Kruskal and Wallis's H or, for a
    number, (n - 1) times the square of Spearman's correlation.

    Parameters
    ----------
    values
        Samples x features. They are ranked before any averaging, or a subject with more samples
        would have more of every rare feature.
    design, permutations, rng
        For `Design.draws`.
    n_jobs
        The number of threads.

    Returns
    -------
    FeatureTests
    """
    return linear_tests(mid_ranks(values), design.draws(permutations, rng), n_jobs)


def linear_tests(
    values: np.ndarray | sparse.spmatrix,
    draws: Draws,
    n_jobs: int | str = 1,
    weights: np.ndarray | float = 1.0,
) -> FeatureTests:
    """Tests how much of each feature the draws' real outcome explains.

    Parameters
    ----------
    values
        Samples x features.
    draws
        Of the outcome, or of an interaction.
    n_jobs
        The number of threads.
    weights
        They multiply the statistics, and change only the q-values. Choose them without the labels.

    Returns
    -------
    FeatureTests
    """
    unweighted = explained(values, draws.frame)
    return pooled_tests(lambda contrasts: weights * unweighted(contrasts), draws, n_jobs)


def explained(
    values: np.ndarray | sparse.spmatrix, frame: Frame
) -> Callable[[np.ndarray], np.ndarray]:
    """Prepares the statistic of each feature, which is near chi-square by chance.

    Parameters
    ----------
    values
        Samples x features.
    frame
        Whose contrasts will be given.

    Returns
    -------
    Callable
        From contrasts (draws x rows x columns) to statistics (draws x features).
    """
    variances, rows = frame.variances(values), frame.gather @ sparse.csr_matrix(values)
    scale = 1 / np.where(variances > 0, variances, np.inf)
    is_dense = rows.nnz > DENSE_PREVALENCE * rows.shape[0] * rows.shape[1]
    by_feature = dense(rows).T if is_dense else rows.T.tocsr()

    def statistics(contrasts: np.ndarray) -> np.ndarray:
        count, _, n_columns = contrasts.shape
        products = by_feature @ frame.shrink(contrasts.transpose(1, 0, 2).reshape(frame.size, -1))
        return (products**2).reshape(-1, count, n_columns).sum(axis=2).T * scale

    return statistics


def pooled_tests(
    statistics: Callable[[np.ndarray], np.ndarray], draws: Draws, n_jobs: int | str = 1
) -> FeatureTests:
    """The p-values and q-values of statistics on one scale, where larger is further from chance.

    A q-value is the mean number of features that reach the statistic in a draw, over the number
    that reach it in the real one. It needs no tail formula, which rare features would break.

    Parameters
    ----------
    statistics
        From contrasts (draws x rows x columns) to statistics (draws x features).
    draws
        The null.
    n_jobs
        The number of threads.

    Returns
    -------
    FeatureTests
    """
    observed = statistics(draws.frame.observed[np.newaxis])[0]
    reach = observed - 1e-9 * np.abs(observed) - 1e-12
    order = np.argsort(reach, kind="stable")

    def reaching(null: np.ndarray) -> np.ndarray:
        return null.size - np.searchsorted(np.sort(null, axis=None), reach[order])

    def tally(piece: slice) -> np.ndarray:
        null = statistics(draws.contrasts(piece))
        return np.array([(null >= reach).sum(axis=0), reaching(null)])

    count, found = draws.count + 1, reaching(observed)
    pieces = draws.pieces(2 * observed.size)
    own, anywhere = np.sum(parallel_map(tally, pieces, n_jobs, "Shuffles"), axis=0)
    if draws.exact:  # The real outcome is then among the draws too, and must count once.
        own, anywhere, count = own - 1, anywhere - found, count - 1
    q_values = np.empty(observed.size)
    q_values[order] = np.minimum(np.minimum.accumulate(anywhere / count / found), 1)
    return FeatureTests(observed, own / count, q_values, draws.description)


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

    Parameters
    ----------
    values
        Samples x features.
    design
        Its subjects and confounders are allowed for.
    ends
        The names for a number's low and high values.

    Returns
    -------
    np.ndarray
        A name for each feature.
    """
    effects = design.frame.slopes(mid_ranks(values))
    levels = np.round(np.column_stack([np.zeros(len(effects)), effects]), 9)
    names = np.array(ends if design.numeric else design.class_names, dtype=object)
    return np.where(np.ptp(levels, axis=1) > 0, names[levels.argmax(axis=1)], "")
