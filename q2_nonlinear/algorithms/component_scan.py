"""How well each principal component follows the classes or a number, and whether by chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from q2_patterns.design.shuffles import Shuffles
from q2_patterns.design.significance import standardized
from q2_patterns.linalg.ordination import orient
from q2_patterns.runtime.work import blocks, parallel_map

LABELS_PER_TASK = 500_000


@dataclass(frozen=True)
class ComponentTest:
    """A statistic for each component, with p-values for it alone and for the best of them all."""

    statistics: np.ndarray
    own_p_values: np.ndarray
    corrected_p_values: np.ndarray
    # The statistics on the one scale where they compete, and the best of each shuffle on it.
    competing: np.ndarray
    null_maxima: np.ndarray
    # The mean and standard deviation that lead from that scale back to each statistic's own.
    centers: np.ndarray
    spreads: np.ndarray


@dataclass(frozen=True)
class Poles:
    """The sign that turns a component, and the samples at its two ends once it is turned."""

    sign: float
    high: np.ndarray
    low: np.ndarray


def settle_ties(scores: np.ndarray) -> np.ndarray:
    """Scores (samples x components) whose ties and signs do not depend on rounding."""
    return np.round(orient(scores) / np.abs(scores).max(axis=0), 10)


def compare_with_shuffles(
    scores: np.ndarray,
    labels: np.ndarray,
    shuffles: Shuffles,
    n_jobs: int | str = 1,
    stratified: bool = False,
) -> ComponentTest:
    """By mean pairwise AUC if `labels` are class codes, and by |Spearman's rho| if real numbers."""
    measure = _rank_correlations if labels.dtype.kind == "f" else _mean_aucs
    ranks = stats.rankdata(scores, axis=0)
    n_classes = 1 if labels.dtype.kind == "f" else int(labels.max()) + 1
    pieces = blocks(len(shuffles.labels), LABELS_PER_TASK // (labels.size * n_classes))
    null = np.vstack(
        parallel_map(lambda rows: measure(ranks, shuffles.labels[rows]), pieces, n_jobs, "Shuffles")
    )
    observed = measure(ranks, labels[None])[0]
    own = np.array([shuffles.p_value(*pair) for pair in zip(observed, null.T, strict=True)])
    competing, centers, spreads = observed, np.zeros(observed.size), np.ones(observed.size)
    if stratified:
        everything = np.vstack([observed, null])
        centers, spreads = everything.mean(axis=0), everything.std(axis=0)
        competing, null = standardized(observed, null)
    maxima = null.max(axis=1)
    corrected = shuffles.p_value(competing, maxima)
    return ComponentTest(observed, own, corrected, competing, maxima, centers, spreads)


def _rank_correlations(ranks: np.ndarray, labellings: np.ndarray) -> np.ndarray:
    return np.abs(_unit(stats.rankdata(labellings, axis=1).T).T @ _unit(ranks))


def _unit(columns: np.ndarray) -> np.ndarray:
    columns = columns - columns.mean(axis=0)
    return columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)


def _mean_aucs(ranks: np.ndarray, labellings: np.ndarray) -> np.ndarray:
    from q2_nonlinear.algorithms.psi import mean_aucs

    labellings = labellings.astype(np.uint8)
    return np.column_stack([mean_aucs(component, labellings) for component in ranks.T])


def numeric_measures(scores: np.ndarray, outcome: np.ndarray) -> dict:
    """Correlations of one component, turned to rise with the outcome."""
    spearman = _unit(stats.rankdata(outcome)) @ _unit(stats.rankdata(scores))
    pearson = _unit(outcome) @ _unit(scores)
    return {"spearman": abs(spearman), "pearson": -pearson if spearman < 0 else pearson}


def class_poles(scores: np.ndarray, classes: np.ndarray, order: Sequence[int]) -> Poles:
    """The two classes of extreme median score; the one that is earlier in `order` is high."""
    groups = {code: scores[classes == code] for code in order}
    ranked = sorted(order, key=lambda code: (np.median(groups[code]), groups[code].mean()))
    high, low = sorted((ranked[0], ranked[-1]), key=order.index)
    return Poles(1.0 if high == ranked[-1] else -1.0, classes == high, classes == low)


def numeric_poles(scores: np.ndarray, outcome: np.ndarray) -> Poles:
    rises = _unit(stats.rankdata(outcome)) @ _unit(stats.rankdata(scores)) >= 0
    above = outcome > outcome.mean()
    return Poles(1.0 if rises else -1.0, above, ~above)
