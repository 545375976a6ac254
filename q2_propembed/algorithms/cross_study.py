"""Ridge regression on ranks and abundances that learns only from differences within studies."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from q2_patterns.runtime.stored import require_finite, stored
from q2_patterns.runtime.work import progress
from q2_propembed.algorithms.ranks import Groups, RankSteps, Steps

PENALTY = 10


@stored
@dataclass(frozen=True)
class CrossStudyRidge:
    steps: Steps
    heights: np.ndarray
    coefficients: np.ndarray  # For each column's rank, then for each one's value; by target.
    intercepts: np.ndarray
    importance: np.ndarray  # By column: its share of the spread of the terms.

    def __post_init__(self) -> None:
        require_finite("model", self.heights, self.coefficients, self.intercepts)
        if self.heights.shape != self.steps.thresholds.shape:
            raise ValueError("The model needs a height for each of its steps.")

    def scores(self, values: sparse.csr_matrix) -> np.ndarray:
        """Samples x targets. A new sample is scored as it is, without centring."""
        of_ranks, of_values = np.split(self.coefficients, 2)
        ranks = self.steps.climbed(self.heights, values)
        return ranks @ of_ranks + values @ of_values + self.intercepts


def fit_cross_study(
    values: sparse.csr_matrix,
    ranks: sparse.csr_matrix,
    ranking: RankSteps,
    targets: np.ndarray,
    studies: Groups,
    penalty: float,
) -> CrossStudyRidge:
    """Ranks count by their correlation with the outcome, and both blocks by the same variance."""
    weights, found_in = studies.weights, (studies.totals(abs(values)) > 0).getnnz(axis=0)
    # What only one study has cannot be told from that study's methods.
    is_shared = found_in >= min(2, found_in.max())
    columns = sparse.hstack([ranks, values], format="csr")
    scales = np.array([studies.correlations(ranks, targets), np.ones(is_shared.size)]) * is_shared
    spreads = np.sqrt(studies.sums_of_squares(columns) / weights.sum())
    of_blocks = np.linalg.norm(scales * spreads.reshape(2, -1), axis=1, keepdims=True)
    scales = (scales / np.where(of_blocks > 0, np.sqrt(2) * of_blocks, np.inf)).ravel()

    # Centring would make the table dense, so it is done to each product instead.
    roots, transposed = np.sqrt(weights), columns.T
    centered = LinearOperator(
        columns.shape,
        lambda slopes: roots * studies.centered(columns @ (scales * slopes)),
        lambda errors: scales * (transposed @ (weights * studies.centered(errors / roots))),
        dtype=float,
    )
    slopes = [
        lsqr(centered, roots * target, np.sqrt(PENALTY * penalty), atol=1e-8, btol=1e-8)[0]
        for target in progress(studies.centered(targets).T)
    ]
    coefficients = (scales * slopes).T
    intercepts = np.average(targets - columns @ coefficients, axis=0, weights=weights)
    terms = (np.abs(coefficients).sum(axis=1) * spreads).reshape(2, -1).sum(axis=0)
    importance = terms / (terms.sum() or 1)
    return CrossStudyRidge(ranking.steps, ranking.heights, coefficients, intercepts, importance)
