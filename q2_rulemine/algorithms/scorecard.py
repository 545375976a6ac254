"""A few conditions that earn points, whose total tells one class from the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from q2_patterns.design.design import Design
from q2_patterns.design.privacy import fewest_described
from q2_patterns.models.columns import SortedColumns
from q2_rulemine.algorithms.disclosure import fewest_for_class, subjects_in
from q2_rulemine.algorithms.rule_list import Condition, conditions_met
from q2_rulemine.algorithms.sorted_table import SortedTable
from q2_rulemine.algorithms.thresholds import shortened

# These, and the numbers below, were chosen on the ten tasks in benchmarks/results/rules.md.
QUARTILES = (0.25, 0.5, 0.75)
# The least share of the samples on either side of a threshold.
LEAST_SHARE = 0.1
# Small steps let correlated features follow one another, and their points average out noise.
STEP = 0.15
# All lines earn the same, so one that is under half as strong as the others would only blur them.
LEAST_STRENGTH = 0.5
# A taxon gets no line if a part or a parent has one, and the smaller is this much of the larger.
MOST_OVERLAP = 0.7
# In log odds a point. Above zero, so that a card without signal still orders its samples.
SLOPES = (0.01, 8.0)


class Tally(NamedTuple):
    """Each condition that a sample meets earns `points`. Above `cut`, it looks like the class."""

    label: int
    conditions: tuple[Condition, ...]
    points: int
    cut: float


def fit_tallies(
    training: SortedTable, labels: Sequence[int], n_rules: int, sums: sparse.spmatrix | None
) -> list[Tally]:
    """A tally for each of `labels`: one of two classes, or each of several.

    `sums` has the members of the taxa that are the last columns of `training`.
    """
    design, tallies = training.design, []
    equal_weights = design.weights(by_subject=True)
    grades = _grades(training.columns, design)
    overlaps = _overlaps(training.values, sums)
    for label in labels:
        is_member = design.labels == label
        weights = _against_the_rest(equal_weights, design.strata, is_member)
        conditions, met = _boost(training, grades, overlaps, label, weights, n_rules)
        # Totals of several classes are compared, so a short list earns as much as a long one.
        points = round(n_rules / len(conditions)) if conditions and len(labels) > 1 else 1
        cut = round(points * float(weights @ met), 1)
        if conditions and cut.is_integer():
            cut += 0.1  # No total may lie on it.
        tallies.append(Tally(label, conditions, points, cut))
    return tallies


def margins(tallies: Sequence[Tally], values: sparse.csr_matrix, n_classes: int) -> np.ndarray:
    """Samples x classes: each total less its cut, or 0 for a class without a tally."""
    found = np.zeros((values.shape[0], n_classes))
    for label, conditions, points, cut in tallies:
        found[:, label] = points * conditions_met(conditions, values).sum(axis=0) - cut
    return found.round(1)


def fitted_slope(held_out: np.ndarray, design: Design) -> float:
    """The factor on held-out `margins` whose softmax fits best, with classes weighing the same."""
    weights, own_class = design.weights(), (np.arange(design.size), design.labels)

    def loss(slope: float) -> float:
        return -weights @ log_softmax(slope * held_out, axis=1)[own_class]

    return round(float(minimize_scalar(loss, bounds=SLOPES, method="bounded").x), 2)


def _against_the_rest(weights: np.ndarray, strata: np.ndarray, is_member: np.ndarray) -> np.ndarray:
    """Weights that sum to 1, and give the members half of each stratum."""
    own, rest = (np.bincount(strata, weights * side)[strata] for side in (is_member, ~is_member))
    weights = weights * np.where(is_member, rest > 0, own / np.where(rest > 0, rest, 1))
    return weights / (weights.sum() or 1)


def _overlaps(values: sparse.csr_matrix, sums: sparse.spmatrix | None) -> np.ndarray:
    """Two rows, with the pairs of columns of which one is much of the other."""
    if sums is None:
        return np.empty((2, 0), dtype=np.int64)
    totals = np.asarray(values.sum(axis=0)).ravel()
    parts = sparse.hstack([sparse.identity(sums.shape[0]), sums])
    shared = sparse.coo_matrix(parts.T @ sparse.diags(totals[: sums.shape[0]]) @ parts)
    pairs = np.array([shared.row, shared.col])
    return pairs[:, shared.data > MOST_OVERLAP * totals[pairs].max(axis=0)]


def _grades(columns: SortedColumns, design: Design) -> sparse.csr_matrix:
    """Features x samples: how many of a feature's candidate thresholds each sample lies above.

    The candidates are zero and the quartiles. The entries are those of `columns`, in their order.
    """
    starts, rows, _, levels = columns
    class_sizes = np.bincount(design.labels)
    n_samples, n_classes = class_sizes.sum(), np.count_nonzero(class_sizes)
    # Among many classes, a feature that marks one of them is high in less than a quarter.
    quantiles = np.array([*QUARTILES, 1 - 1 / n_classes] if n_classes > 4 else QUARTILES)
    least = min(LEAST_SHARE * n_samples, class_sizes[class_sizes > 0].min() / 2)
    least = max(least, min(fewest_described(design), design.most_folds))
    first, end = starts[:-1, None], starts[1:, None]
    at = end - n_samples + (quantiles * (n_samples - 1)).astype(np.int64)
    cuts = np.c_[first, np.where(at < first, first, np.searchsorted(levels, at, side="right"))]
    lengths, above = np.diff(np.c_[cuts, end]), end - cuts
    usable = (lengths > 0) & (above >= least) & (above <= n_samples - least)
    grades = np.repeat(usable.cumsum(axis=1).ravel().astype(float), lengths.ravel())
    return sparse.csr_matrix((grades, rows.astype(np.int32), starts), (first.size, n_samples))


def _boost(
    training: SortedTable,
    grades: sparse.csr_matrix,
    overlaps: np.ndarray,
    label: int,
    weights: np.ndarray,
    n_rules: int,
) -> tuple[tuple[Condition, ...], np.ndarray]:
    """Least-squares boosting, with each feature once. Also gives how many each sample meets.

    A feature is chosen by all its grades, which chance sways less than its best threshold.
    """
    design, is_member = training.design, training.classes == label
    squares = sparse.csr_matrix((grades.data**2, grades.indices, grades.indptr), grades.shape)
    spreads = _spreads(squares @ weights, grades @ weights)
    target = residuals = is_member - weights @ is_member
    strengths: list[np.ndarray] = []
    conditions: list[Condition] = []
    total, fewest = np.zeros(weights.size), fewest_for_class(design, label)
    while len(conditions) < n_rules:
        # Rounded, so that of equal features the first wins, whatever the order of the sums.
        fits = np.round(np.abs(grades @ (weights * residuals)) / spreads, 12)
        feature = int(fits.argmax())
        if fits[feature] == 0:
            break
        condition, met = _best_threshold(training.columns, grades, feature, residuals, weights)
        spreads[feature] = np.inf
        # Enough samples on either side can still be those of too few subjects.
        if subjects_in(np.array([met, ~met]), design).min() < fewest:
            continue
        spreads[overlaps[1, overlaps[0] == feature]] = np.inf
        strength = _correlations(met, target, weights)
        if strengths and strength < LEAST_STRENGTH * np.mean(strengths):
            break
        conditions.append(shortened(condition, training.columns))
        strengths.append(strength)
        total += met
        centred = met - weights @ met
        slope = (weights * residuals) @ centred / (weights @ centred**2)
        residuals = residuals - STEP * slope * centred
    return tuple(conditions), total


def _best_threshold(
    columns: SortedColumns,
    grades: sparse.csr_matrix,
    feature: int,
    residuals: np.ndarray,
    weights: np.ndarray,
) -> tuple[Condition, np.ndarray]:
    """The condition points to the class, and comes with the samples that meet it."""
    entries = slice(*columns.starts[feature : feature + 2])
    own = grades.data[entries]
    above = np.bincount(columns.rows[entries], own, weights.size) > np.arange(own[-1])[:, None]
    correlations = _correlations(above, residuals, weights).round(12)
    best = np.abs(correlations).argmax()
    highest_below = float(np.r_[0, columns.values[entries][own <= best]][-1])
    if correlations[best] > 0:
        return Condition(feature, ">", highest_below), above[best]
    return Condition(feature, "<=", highest_below), ~above[best]


def _correlations(rows: np.ndarray, centred: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each row with `centred`, up to a common factor."""
    return rows @ (weights * centred) / _spreads((rows * rows) @ weights, rows @ weights)


def _spreads(mean_squares: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Standard deviations; infinite for a constant, which then correlates with nothing."""
    variances = mean_squares - means**2
    return np.sqrt(np.where(variances > 1e-9, variances, np.inf))
