"""Tests every feature alone against the outcome, and says where each is higher."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import chdtrc

from q2_patterns.design.design import Design
from q2_patterns.design.draws import Draws
from q2_patterns.design.frame import Frame
from q2_patterns.inference.three_scores import ThreeScores
from q2_patterns.runtime.memory import require_memory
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


def chi_square_tests(values: sparse.csr_matrix, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """Kruskal and Wallis's H for each feature, and its p-value, which fails for a rare one.

    Parameters
    ----------
    values
        Samples x features.
    design
        With classes.

    Returns
    -------
    np.ndarray, np.ndarray
        The statistics and the p-values.
    """
    frame = design.frame
    statistics = explained(mid_ranks(values), frame)(frame.observed[np.newaxis])[0]
    return statistics, chdtrc(max(frame.n_contrasts, 1), statistics)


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
    variances, products = frame.variances(values), frame.products(values)
    scale = 1 / np.where(variances > 0, variances, np.inf)

    def statistics(contrasts: np.ndarray) -> np.ndarray:
        count, _, n_columns = contrasts.shape
        return (products(contrasts) ** 2).reshape(-1, count, n_columns).sum(axis=2).T * scale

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
    return pooled_over([(statistics, draws)], n_jobs)[0]


def pooled_over(
    families: Sequence[tuple[Callable[[np.ndarray], np.ndarray], Draws]], n_jobs: int | str = 1
) -> list[FeatureTests]:
    """`pooled_tests` for families with draws of their own, under one false discovery rate.

    Parameters
    ----------
    families
        The `statistics` and `draws` of each, such as those of each class against a reference.
    n_jobs
        The number of threads.

    Returns
    -------
    list of FeatureTests
    """
    observed = [statistics(draws.frame.observed[np.newaxis])[0] for statistics, draws in families]
    everything = np.concatenate(observed)
    order = np.argsort(everything, kind="stable")
    levels = _less_rounding(everything[order])
    p_values, by_chance = [], np.zeros(levels.size)
    for (statistics, draws), own in zip(families, observed, strict=True):
        own_p_values, reaching = _against_draws(statistics, draws, own, levels, n_jobs)
        p_values.append(own_p_values)
        by_chance += reaching
    q_values = np.empty(levels.size)
    q_values[order] = false_shares(by_chance, count_reaching(everything, levels))
    parts = np.split(q_values, np.cumsum([own.size for own in observed])[:-1])
    descriptions = [draws.description for _, draws in families]
    return list(map(FeatureTests, observed, p_values, parts, descriptions))


def count_reaching(statistics: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """How many of the statistics are at least as large as each of the levels.

    Parameters
    ----------
    statistics
        Of any shape.
    levels
        A vector. Rounding noise below a level still reaches it.

    Returns
    -------
    np.ndarray
        A count for each level.
    """
    return statistics.size - np.searchsorted(np.sort(statistics, axis=None), levels)


def false_shares(by_chance: np.ndarray, found: np.ndarray) -> np.ndarray:
    """The q-values at rising levels, from how many features reach each by chance and in fact.

    Parameters
    ----------
    by_chance, found
        For each level, the mean count in a draw, and the real one.

    Returns
    -------
    np.ndarray
    """
    return np.minimum(np.minimum.accumulate(by_chance / found), 1)


def _less_rounding(statistics: np.ndarray) -> np.ndarray:
    return statistics - 1e-9 * np.abs(statistics) - 1e-12


def _against_draws(
    statistics: Callable[[np.ndarray], np.ndarray],
    draws: Draws,
    observed: np.ndarray,
    levels: np.ndarray,
    n_jobs: int | str,
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's p-value, and the mean number of features that reach each level in a draw."""
    reach = _less_rounding(observed)

    def tally(piece: slice) -> np.ndarray:
        null = statistics(draws.contrasts(piece))
        return np.r_[(null >= reach).sum(axis=0), count_reaching(null, levels)]

    tallies = parallel_map(tally, draws.pieces(2 * observed.size + 1), n_jobs, "Shuffles")
    own, anywhere = np.split(np.sum(tallies, axis=0), [observed.size])
    if draws.exact:  # The real outcome is then among the draws too, and must count once.
        return (own - 1) / draws.count, (anywhere - count_reaching(observed, levels)) / draws.count
    return own / (draws.count + 1), anywhere / (draws.count + 1)


def mid_ranks(values: np.ndarray | sparse.spmatrix) -> sparse.csr_matrix:
    """Each feature's mid-ranks less that of zero, so that a sparse table stays sparse.

    Parameters
    ----------
    values
        Samples x features.

    Returns
    -------
    sparse.csr_matrix
    """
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
    sides: np.ndarray | None = None,
) -> np.ndarray:
    """Each feature's highest class by the sum of its `ThreeScores`; '' if there is none.

    This is `higher_in` in every result. With three or more classes it is the highest of them all,
    whichever of them a test set against each other.

    Parameters
    ----------
    values
        Samples x features.
    design
        Its subjects and confounders are allowed for.
    ends
        The names for a number's low and high values.
    sides
        Features x classes: 1 or -1 where a class is known to lie above or below the reference,
        whatever these values say, and otherwise 0.

    Returns
    -------
    np.ndarray
        A name for each feature.
    """
    effects = ThreeScores(mid_ranks(values), design.frame).slopes()
    levels = np.column_stack([np.zeros(len(effects)), effects])
    names = np.array(ends if design.numeric else design.class_names, dtype=object)
    if sides is not None:
        levels -= levels[:, [design.classes.reference]]
        levels = np.where(sides, sides * np.maximum(np.abs(levels), 1e-9), levels)
    return np.where(np.ptp(levels, axis=1) > 0, names[levels.argmax(axis=1)], "")
