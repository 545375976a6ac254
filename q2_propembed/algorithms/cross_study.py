"""A linear model of ranks and abundances that learns only from differences within studies.

It is a ridge regression and, for two classes, also the studies' consensus: each feature's rank,
weighted by its correlation with the class in a meta-analysis. The ridge allows for features that
go together, and the consensus for how well each holds from study to study.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from q2_patterns.design.codes import members
from q2_patterns.design.design import Design
from q2_patterns.inference.feature_tests import mid_ranks
from q2_patterns.runtime.stored import require_finite, stored
from q2_patterns.runtime.work import progress
from q2_propembed.algorithms.ranks import Groups, RankSteps, Steps

# On columns with a total variance of 1. It was chosen by leaving public studies out.
PENALTY = 10
# The variance of a feature's true correlation between studies, as in a random-effects
# meta-analysis. It keeps one large study from outvoting all others.
BETWEEN_STUDIES = 0.01


@stored
@dataclass(frozen=True)
class CrossStudyRidge:
    steps: Steps
    heights: np.ndarray
    coefficients: np.ndarray  # For each column's rank, then for each one's value; by target.
    intercepts: np.ndarray
    importance: np.ndarray  # By column: its share of the spread of the terms.
    # For two classes, each column's weight in the consensus, which `coefficients` include.
    consensus: np.ndarray | None = None

    def __post_init__(self) -> None:
        require_finite("model", self.heights, self.coefficients, self.intercepts)
        if self.heights.shape != self.steps.thresholds.shape:
            raise ValueError("The model needs a height for each of its steps.")

    def scores(self, values: sparse.csr_matrix) -> np.ndarray:
        """Samples x targets. A new sample is scored as it is, without centring."""
        of_ranks, of_values = np.split(self.coefficients, 2)
        ranks = self.steps.climbed(self.heights, values)
        return ranks @ of_ranks + values @ of_values + self.intercepts

    def consensus_scores(self, values: sparse.csr_matrix) -> np.ndarray:
        """Higher for the second class."""
        return self.steps.climbed(self.heights, values) @ self.consensus


def ranks_within_studies(values: sparse.csr_matrix, studies: np.ndarray) -> sparse.csr_matrix:
    parts = members(studies)
    stacked = sparse.vstack([mid_ranks(values[rows]) for rows in parts], format="csr")
    return stacked[np.argsort(np.concatenate(parts))]


def fit_consensus(ranks: sparse.csr_matrix, design: Design) -> np.ndarray:
    """Each column's mean correlation with the second class, times its own size.

    `ranks` are within studies. Squaring keeps the many features of mere noise from adding up.
    """
    assert design.studies is not None
    sums, total = np.zeros(ranks.shape[1]), 0.0
    for rows in members(design.studies):
        study = design.take(rows)
        sizes = study.subjects_by_group
        if np.count_nonzero(sizes) < 2:
            continue
        precision = 1 / ((1 / sizes).sum() / 4 + BETWEEN_STUDIES)
        alike = Groups(study.strata, study.weights(by_subject=True))
        sums += precision * alike.signed_correlations(ranks[rows], study.labels.astype(np.float64))
        total += precision
    effects = sums / (total or 1)
    return effects * np.abs(effects)


def fit_cross_study(
    values: sparse.csr_matrix,
    ranks: sparse.csr_matrix,
    ranking: RankSteps,
    targets: np.ndarray,
    studies: Groups,
    penalty: float,
    consensus: np.ndarray | None = None,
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
    if consensus is not None:
        coefficients = _with_consensus(coefficients, consensus, columns, studies)
    intercepts = np.average(targets - columns @ coefficients, axis=0, weights=weights)
    terms = (np.abs(coefficients).sum(axis=1) * spreads).reshape(2, -1).sum(axis=0)
    importance = terms / (terms.sum() or 1)
    return CrossStudyRidge(
        ranking.steps, ranking.heights, coefficients, intercepts, importance, consensus
    )


def _with_consensus(
    coefficients: np.ndarray, consensus: np.ndarray, columns: sparse.csr_matrix, studies: Groups
) -> np.ndarray:
    """The two scores get the same spread within studies, and their sum that of the ridge."""

    def spread(slopes: np.ndarray) -> float:
        return np.sqrt(studies.variance(columns @ slopes)) or 1.0

    ridge, agreed = coefficients[:, 1], np.r_[consensus, np.zeros(consensus.size)]
    both = ridge / spread(ridge) + agreed / spread(agreed)
    return np.outer(both * spread(ridge) / spread(both), [-1, 1])
