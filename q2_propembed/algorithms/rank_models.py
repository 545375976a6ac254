"""The two models on ranks, and how their scores become probabilities or a number."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from q2_patterns.design.codes import crossed
from q2_patterns.design.design import Design, Split
from q2_patterns.models.linear import UNSEEN, Linear, fit_linear
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import progress, seeded
from q2_propembed.algorithms.cross_study import (
    CrossStudyRidge,
    fit_consensus,
    fit_cross_study,
    ranks_within_studies,
)
from q2_propembed.algorithms.rank_kernel import BITS, RankKernel, fit_rank_kernel
from q2_propembed.algorithms.ranks import Groups, fit_rank_steps

# The cut, and the steepness of the probabilities, come from folds within the training samples.
INNER_FOLDS, MOST_INNER_STUDIES = 3, 8
# Inner folds only set a few numbers, for which a rough kernel will do.
INNER_BITS = BITS // 8
# How firmly the log of the softmax's slope is held to its usual value. Left free, it varies so much
# between the folds of a small study that their pooled probabilities rank worse.
SLOPE_PRECISION = 50


@stored
@dataclass(frozen=True)
class RankModel:
    scorer: RankKernel | CrossStudyRidge
    head: Linear  # Of the scores, and then the covariates.

    def predict(
        self, values: sparse.csr_matrix, covariates: np.ndarray, prior: np.ndarray | None = None
    ) -> np.ndarray:
        return self.head.predict(np.hstack([_scores(self.scorer, values, prior), covariates]))


def _scores(
    scorer: RankKernel | CrossStudyRidge, values: sparse.csr_matrix, prior: np.ndarray | None
) -> np.ndarray:
    return scorer.scores(values, prior) if isinstance(scorer, RankKernel) else scorer.scores(values)


def inner_splits(design: Design, seed: int) -> list[Split]:
    """For what is set from held-out scores within training. There are none if subjects are few."""
    if design.studies is not None and 1 < np.unique(design.studies).size <= MOST_INNER_STUDIES:
        splits = design.leave_one_study_out()
    else:
        splits = design.folds(min(INNER_FOLDS, design.most_folds), seeded(seed, "inner folds"))
    needed = 1 if design.numeric else np.unique(design.labels).size
    usable = all(np.unique(design.labels[train]).size >= needed for train, _ in splits)
    return splits if usable else []


def fit_rank_model(
    values: sparse.csr_matrix,
    covariates: np.ndarray,
    design: Design,
    seed: int,
    *,
    across_studies: bool = False,
    penalty: float = 1.0,
    prior: np.ndarray | None = None,
    n_sums: int = 0,
) -> RankModel:
    """Covariates join the held-out scores in a second step, so that features cannot drown them.

    The last `n_sums` columns of `values` are sums of the others. The consensus leaves them out,
    since it would count their features again.
    """
    ranking = fit_rank_steps(values, design)
    ranks = ranking.steps.climbed(ranking.heights, values)
    assert design.outcome is not None
    labels, targets = design.labels, design.outcome.targets
    within = None
    if across_studies and design.studies is not None and targets.shape[1] == 2:
        is_feature = np.arange(values.shape[1]) < values.shape[1] - n_sums
        within = ranks_within_studies(values.multiply(is_feature).tocsr(), design.studies)

    def prior_of(rows: np.ndarray) -> np.ndarray | None:
        return None if prior is None else prior[rows]

    def fit(rows: np.ndarray, n_bits: int) -> RankKernel | CrossStudyRidge:
        own = design.take(rows)
        weights = own.weights(by_subject=True)
        if across_studies:
            studies = Groups(crossed(0 * rows if own.studies is None else own.studies), weights)
            consensus = None if within is None else fit_consensus(within[rows], own)
            return fit_cross_study(
                values[rows], ranks[rows], ranking, targets[rows], studies, penalty, consensus
            )
        relevance = Groups(own.strata, weights).correlations(ranks[rows], targets[rows])
        return fit_rank_kernel(
            values[rows],
            ranking,
            relevance,
            targets[rows],
            weights,
            seed,
            n_bits,
            penalty,
            prior_of(rows),
        )

    scorer = fit(np.arange(design.size), BITS)
    if design.numeric and not covariates.size:
        return RankModel(scorer, Linear(np.ones((1, 1)), np.zeros(1)))
    held_out, weights = np.zeros(targets.shape), design.weights(by_subject=True)
    for train, test in progress(inner_splits(design, seed)):
        held_out[test] = _scores(fit(train, INNER_BITS), values[test], prior_of(test))
    if not covariates.size:
        return RankModel(scorer, _softmax_head(held_out, labels, weights))
    scale_groups = np.r_[np.zeros(targets.shape[1], int), np.arange(1, covariates.shape[1] + 1)]
    head = fit_linear(np.hstack([held_out, covariates]), design, weights, scale_groups)
    return RankModel(scorer, head)


def _softmax_head(scores: np.ndarray, classes: np.ndarray, weights: np.ndarray) -> Linear:
    """Centred on classes that weigh the same, so that calls favour none of them."""
    n_classes, center = scores.shape[1], np.average(scores, axis=0, weights=weights)
    usual = math.log(2.5 * math.log2(n_classes))

    def loss(log_slope: float) -> float:
        logs = log_softmax(math.exp(log_slope) * (scores - center), axis=1)
        prior = SLOPE_PRECISION * (log_slope - usual) ** 2 / 2
        return prior - weights @ logs[np.arange(classes.size), classes]

    slope = math.exp(minimize_scalar(loss, bounds=(usual - 4, usual + 4), method="bounded").x)
    is_unseen = np.bincount(classes, minlength=n_classes) == 0
    return Linear(slope * np.eye(n_classes), UNSEEN * is_unseen - slope * center)
