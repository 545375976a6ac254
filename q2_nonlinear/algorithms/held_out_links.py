"""What one table says of the other in subjects that were held out."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, eigs
from scipy.spatial.distance import pdist, squareform
from scipy.special import stdtr

from q2_nonlinear.algorithms.ranked_tables import RankedTables, frame_of, free_subjects
from q2_patterns.design.codes import averaging
from q2_patterns.design.confounders import Adjustment
from q2_patterns.design.design import Split
from q2_patterns.design.frame import NOISE, Frame
from q2_patterns.inference.rank_kernels import framed_columns
from q2_patterns.runtime.work import parallel_map, seeded

# Ridges, in mean eigenvalues of the kernel. They were chosen on four studies of microbes with
# metabolites or diet, and held on nine others, so nothing is tuned.
PREDICTION_RIDGE, GRADIENT_RIDGE = 2, 4


@dataclass(frozen=True)
class Predictions:
    """Of each feature of the second table."""

    r: np.ndarray
    p_values: np.ndarray
    # Samples x features, as compared: without confounders and folds, standardised, NaN for a blank.
    predicted: np.ndarray
    observed: np.ndarray


@dataclass(frozen=True)
class Gradient:
    """The weighted sums of each table's ranks that agree most."""

    scores: np.ndarray  # Samples x the two tables, held out and standardised.
    r: float
    # Each feature's correlation with the other table's held-out score, to which it adds nothing.
    x_correlations: np.ndarray
    y_correlations: np.ndarray


class _Ridge:
    """Kernel ridge regression on some of the samples, in a frame of their own."""

    def __init__(
        self, kernel: np.ndarray, tables: RankedTables, rows: np.ndarray, ridge: float
    ) -> None:
        self.frame = frame_of(tables.design.subjects[rows], tables.confounders.take(rows))
        self._kernel, self._rows = kernel, rows
        half_framed = self.frame.settle(kernel[np.ix_(rows, rows)])
        framed = self.frame.settle(np.ascontiguousarray(half_framed.T))
        self._penalty = max(ridge * np.trace(framed) / max(self.frame.degrees_of_freedom, 1), NOISE)
        framed[np.diag_indices(rows.size)] += self._penalty
        self._factor = linalg.cho_factor(framed.T, overwrite_a=True, check_finite=False)

    def fitted(self, framed: np.ndarray) -> np.ndarray:
        return framed - self._penalty * self._solved(framed)

    def predict(self, framed: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """From the training samples' framed columns to the samples `rows`."""
        weights = self.frame.weights(self.frame.settle(self._solved(framed)))
        return self._kernel[np.ix_(rows, self._rows)] @ weights

    def _solved(self, framed: np.ndarray) -> np.ndarray:
        return linalg.cho_solve(self._factor, framed, check_finite=False)


def predict_features(tables: RankedTables, folds: list[Split], n_jobs: int | str) -> Predictions:
    """Predicts every feature of `y` from all of `x`, with one solution for each fold."""
    distances = squareform(pdist(tables.ranks, "cityblock"))
    kernel = np.exp(-distances / distances.mean())
    values = tables.frame.unshrink(tables.y)
    held_out = np.empty(values.shape)

    def fill(split: Split) -> None:
        ridge = _Ridge(kernel, tables, split.train, PREDICTION_RIDGE)
        held_out[split.test] = ridge.predict(ridge.frame(values[split.train]), split.test)

    parallel_map(fill, folds, n_jobs, "Predictions")
    r, p_values = np.empty((2, values.shape[1]))
    shown = np.full((2, *values.shape), np.nan)
    for part in tables.parts:
        frame, cells = scoring_frame(tables, folds, part.rows), np.ix_(part.rows, part.features)
        predicted = framed_columns(frame, held_out[cells])
        observed = framed_columns(frame, values[cells])
        r[part.features], p_values[part.features] = _agreement(predicted, observed, frame)
        shown[0][cells], shown[1][cells] = frame.unshrink(predicted), frame.unshrink(observed)
    return Predictions(r, p_values, *shown)


def scoring_frame(tables: RankedTables, folds: list[Split], rows: np.ndarray) -> Frame:
    """Each fold's predictions have a mean of their own, which would count against them."""
    is_in_fold = [np.isin(rows, split.test) for split in folds]
    confounders = tables.confounders.take(rows)
    columns = np.column_stack([confounders.columns, *is_in_fold])
    return frame_of(tables.design.subjects[rows], Adjustment(confounders.cells, columns))


def _agreement(
    predicted: np.ndarray, observed: np.ndarray, frame: Frame
) -> tuple[np.ndarray, np.ndarray]:
    """The correlation of each pair of framed columns, and its one-sided p-value."""
    freedom, adding = frame.degrees_of_freedom, averaging(frame.subjects).sign()
    products, squares = adding @ (predicted * observed), adding @ predicted**2
    r = products.sum(axis=0) / max(freedom, 1)
    if free_subjects(frame) < 2:
        return r, np.ones(r.size)
    by_subject = ((products - r * squares) ** 2).sum(axis=0) / frame.free_share
    variance = np.maximum(freedom * (1 - r**2), by_subject)
    # Two subjects meet twice, since each helps to predict the other. That doubles the variance.
    t = products.sum(axis=0) / np.sqrt(2 * np.maximum(variance, NOISE))
    return r, stdtr(free_subjects(frame) - 1, -t)


def shared_gradient(tables: RankedTables, folds: list[Split], n_jobs: int | str) -> Gradient:
    """The first axis of a ridge canonical correlation, found anew in each fold."""
    frame = tables.frame
    kernels = [frame.unshrink(frame.unshrink(k.products).T) for k in tables.kernels[0]]

    def scores_of(split: Split) -> np.ndarray:
        """All the samples' scores in both tables, by the training samples' weights."""
        of_x, of_y = (_Ridge(kernel, tables, split.train, GRADIENT_RIDGE) for kernel in kernels)
        size, everyone = split.train.size, np.arange(frame.size)
        there_and_back = LinearOperator((size, size), lambda v: of_y.fitted(of_x.fitted(v)), None)
        start = seeded(0, "gradient").normal(size=size)
        y_scores = eigs(there_and_back, k=1, v0=start, tol=1e-10)[1].real
        sides = of_x.predict(y_scores, everyone), of_y.predict(of_x.fitted(y_scores), everyone)
        scores = np.hstack(sides)
        return scores / np.maximum(scores[split.train].std(axis=0), NOISE)

    by_fold = parallel_map(scores_of, folds, n_jobs, "Gradient")
    held_out = np.empty((frame.size, 2))
    for split, scores in zip(folds, by_fold, strict=True):
        # An axis has no sign of its own. Turning both sides leaves their agreement as it is.
        is_turned = (frame(scores) * frame(by_fold[0])).sum() < 0
        held_out[split.test] = -scores[split.test] if is_turned else scores[split.test]

    scoring = scoring_frame(tables, folds, np.arange(frame.size))
    framed, freedom = framed_columns(scoring, held_out), max(scoring.degrees_of_freedom, 1)
    of_x = framed_columns(scoring, tables.ranks).T @ framed[:, 1] / freedom
    of_y = framed_columns(scoring, frame.unshrink(tables.y)).T @ framed[:, 0] / freedom
    sign = -1 if of_y[np.abs(of_y).argmax()] < 0 else 1
    r = float(framed[:, 0] @ framed[:, 1] / freedom)
    return Gradient(sign * scoring.unshrink(framed), r, sign * of_x, sign * of_y)
