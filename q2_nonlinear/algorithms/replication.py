"""What holds in more than one study. Arrays are studies x taxa."""

from dataclasses import dataclass

import numpy as np

from q2_nonlinear.algorithms.fold_changes import Estimates
from q2_patterns.inference.feature_tests import count_reaching, false_shares

DRAWS = 500
REML_STEPS = 200


def weakest_pooled(scores: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Each taxon's pooled score when the study that helps it most is left out.

    It is 0 if leaving out a study turns the sign round. A study that lacks a taxon has a score and
    a variance of 0 for it, and two studies must hold each.
    """
    rest = (scores.sum(axis=0) - scores) / np.sqrt(variances.sum(axis=0) - variances)
    return np.maximum(rest.min(axis=0), 0) + np.minimum(rest.max(axis=0), 0)


def replication_q_values(
    scores: np.ndarray, variances: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Of `weakest_pooled`, against draws in which each taxon keeps only its strongest study."""
    observed = np.abs(weakest_pooled(scores, variances))
    order = np.argsort(observed, kind="stable")
    levels, spreads = observed[order] - 1e-9, np.sqrt(variances)
    strongest = np.abs(scores / np.where(spreads > 0, spreads, np.inf)).argmax(axis=0)
    kept = np.arange(len(scores))[:, None] == strongest
    found = count_reaching(observed, levels)
    by_chance = found.astype(float)
    for _ in range(DRAWS):
        drawn = np.where(kept, scores, spreads * rng.normal(size=scores.shape))
        by_chance += count_reaching(np.abs(weakest_pooled(drawn, variances)), levels)
    q_values = np.empty(observed.size)
    q_values[order] = false_shares(by_chance / (DRAWS + 1), found)
    return q_values


@dataclass(frozen=True)
class Pooled:
    estimates: Estimates
    # Higgins and Thompson's I²: the share of the studies' spread that is more than chance.
    heterogeneity: np.ndarray


def pooled_by_reml(effects: np.ndarray, errors: np.ndarray) -> Pooled:
    """A random-effects mean of each taxon's sizes, which are NaN where a study has none."""
    known = np.isfinite(effects) & (errors > 0)
    enough = known.sum(axis=0) > 1
    known[:2, ~enough] = True  # So that the arithmetic goes through; they are blanked below.
    effects = np.nan_to_num(effects)
    variances = np.where(known, np.where(enough, errors, 1) ** 2, np.inf)
    between = np.zeros(effects.shape[1])
    for _ in range(REML_STEPS):
        weights = 1 / (variances + between)
        total, squared = weights.sum(axis=0), (weights**2).sum(axis=0)
        mean = (weights * effects).sum(axis=0) / total
        slope = ((weights * (effects - mean)) ** 2).sum(axis=0) - total + squared / total
        information = squared - 2 * (weights**3).sum(axis=0) / total + (squared / total) ** 2
        # Fisher's scoring, in half steps, since whole ones can swing to and fro.
        between = np.maximum(between + slope / np.maximum(information, 1e-300) / 2, 0)
    precisions = 1 / variances
    spread = precisions.sum(axis=0) - (precisions**2).sum(axis=0) / precisions.sum(axis=0)
    within = (known.sum(axis=0) - 1) / np.maximum(spread, 1e-300)
    heterogeneity = np.where(enough, between / (between + within), np.nan)
    return Pooled(Estimates(mean, 1 / np.sqrt(total), np.inf).only(enough), heterogeneity)
