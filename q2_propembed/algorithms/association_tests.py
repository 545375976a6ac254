"""Whether a property differs between the classes, in one cohort or in all of several.

Forest scores make a weak test statistic, since properties that carry one signal share its points.
So the test is of ranks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from q2_patterns.design.codes import members
from q2_patterns.design.design import Design
from q2_patterns.design.significance import permutation_p, standardized
from q2_patterns.inference.feature_tests import mid_ranks
from q2_patterns.runtime.work import seeded


@dataclass(frozen=True)
class RankTest:
    auroc: np.ndarray  # Above 0.5 where cases have the higher values.
    z: np.ndarray  # The cases' ranks, in standard deviations from those of shuffled labels.
    null_z: np.ndarray  # Shuffles x properties.
    null_maxima: np.ndarray
    p_values: np.ndarray  # Corrected over properties.
    shuffles: str  # How they were made, in words.
    of_means: bool  # Whether a subject's samples were compared as one, by their mean rank.


def rank_test(
    properties: np.ndarray, design: Design, permutations: int, random_state: int
) -> RankTest:
    """Cases have the label 1, and the other samples 0.

    Unlike the tests of single features it keeps each shuffle's signs, which cohorts must agree on.
    """
    draws = design.draws(permutations, seeded(random_state, "labels", 0))
    ranks = mid_ranks(properties).toarray()
    framed = draws.frame(ranks)
    # Rounded so that equal labellings tie exactly, wherever they stand in a product.
    sums = np.vstack([draws.contrasts(part)[..., 0] @ framed for part in draws.pieces()]).round(6)
    z, null_z = standardized(sums[0], sums[1:])
    maxima = np.abs(null_z).max(axis=1)
    p_values = permutation_p(np.abs(z) - 1e-6, maxima, draws.exact)
    auroc = _auroc((draws.frame.gather @ ranks).round(6), design.take(draws.frame.samples))
    of_means = bool(draws.frame.gather.getnnz(axis=1).max() > 1)
    return RankTest(auroc, z, null_z, maxima, p_values, draws.description, of_means)


def _auroc(values: np.ndarray, design: Design) -> np.ndarray:
    """Of the pairs within a stratum, weighted as in van Elteren's test."""
    excess, pairs = np.zeros(values.shape[1]), 0.0
    for rows in members(design.strata):
        is_case = design.labels[rows] == 1
        shares_below = (rankdata(values[rows], axis=0) - 0.5) / rows.size
        excess += (shares_below[is_case] - 0.5).sum(axis=0)
        pairs += is_case.sum() * (~is_case).mean()
    return 0.5 + excess / (pairs or np.inf)


def normal_shuffles(covariance: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Stands in for `null_z`. Sums of ranks are near normal, with lighter tails, so it is safe."""
    sizes, axes = np.linalg.eigh(covariance)
    # Unlike its eigenvectors, a matrix's symmetric root is unique.
    return rng.standard_normal((count, sizes.size)) @ (axes * np.sqrt(sizes.clip(0))) @ axes.T


def agreed(values: np.ndarray) -> np.ndarray:
    """Over cohorts (the first axis): the value nearest 0 if all have one sign, otherwise 0."""
    return values.min(axis=0).clip(min=0) + values.max(axis=0).clip(max=0)


def agreement_test(z: np.ndarray, nulls: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """p-values of the agreed z, corrected over properties, and the null that the best one faced.

    Each cohort's labels are shuffled in turn while the others stay, and the worst p-value counts.
    Shuffling all at once would let one cohort with a signal carry another that has none.
    """
    observed, maxima = np.abs(agreed(z)), []
    for cohort, null in enumerate(nulls):
        mixed = np.repeat(z[:, None], len(null), axis=1)
        mixed[cohort] = null
        maxima.append(np.abs(agreed(mixed)).max(axis=1))
    p_values = np.array([permutation_p(observed - 1e-9, null) for null in maxima])
    return p_values.max(axis=0), maxima[p_values[:, observed.argmax()].argmax()]
