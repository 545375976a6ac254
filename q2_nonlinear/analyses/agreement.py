"""Whether clusters go with the classes or the number of a study, and how closely."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import progress, seeded


@stored
@dataclass(frozen=True)
class Agreement:
    """Of clusters with classes, sample by sample."""

    # The share of samples that are right under the best one-to-one matching.
    accuracy: float
    chance_accuracy: float
    adjusted_rand: float
    p_value: float  # That of the `ClusterTest`.
    counts: np.ndarray  # classes x clusters


@stored
@dataclass(frozen=True)
class ClusterTest:
    p_value: float
    beats_chance: bool
    # For a number, the share of the variance in its ranks that lies between the clusters.
    explained: float | None = None
    chance_explained: float | None = None
    unadjusted_p: float | None = None  # Without allowing for the confounders.


def compare_clusters(
    clusters: np.ndarray, design: Design, permutations: int, random_state: int
) -> tuple[ClusterTest, Agreement | None, str]:
    """The test, the agreement with any classes, and a description of the shuffles."""
    observed, null, p_value = _tested(clusters, design, permutations, random_state)
    unadjusted = design.ignoring_confounders(
        lambda plain: _tested(clusters, plain, permutations, random_state)[2]
    )
    test = ClusterTest(p_value, design.can_tell and p_value <= SIGNIFICANT, unadjusted_p=unadjusted)
    shuffles = design.shuffles(permutations, seeded(random_state, "shuffles"))
    if design.numeric:
        test = replace(test, explained=observed, chance_explained=float(null.mean()))
        return test, None, shuffles.description
    return test, _agreement(clusters, design.labels, shuffles.labels, p_value), shuffles.description


def _tested(
    clusters: np.ndarray, design: Design, permutations: int, random_state: int
) -> tuple[float, np.ndarray, float]:
    """The outcome's sum of squares between clusters, that of each shuffle, and the p-value.

    For independent samples in classes, it is Pearson's chi-square over their number.
    """
    draws = design.draws(permutations, seeded(random_state, "shuffles"))
    members = sparse.csr_matrix((np.ones(design.size), (np.arange(design.size), clusters)))
    shares = draws.frame.gather @ members
    shares = shares[:, shares.getnnz(axis=0) > 0]
    # Each cluster's column has unit length once it is shrunk.
    shrunk = draws.frame.shrink(shares.toarray())
    basis = shrunk / np.linalg.norm(shrunk, axis=0)
    between = np.concatenate(
        [
            ((basis.T @ draws.contrasts(piece)) ** 2).sum(axis=(1, 2))
            for piece in progress(draws.pieces(basis.shape[1]))
        ]
    )
    return float(between[0]), between[1:], draws.p_value(between)


def _agreement(
    clusters: np.ndarray, classes: np.ndarray, shuffled: np.ndarray, p_value: float
) -> Agreement:
    from sklearn.metrics import adjusted_rand_score

    shape = (int(classes.max()) + 1, int(clusters.max()) + 1)

    def cross(labels: np.ndarray) -> np.ndarray:
        cells = labels.astype(np.int64) * shape[1] + clusters
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    counts, chance = cross(classes), np.mean([_accuracy(cross(labels)) for labels in shuffled])
    rand = adjusted_rand_score(classes, clusters)
    return Agreement(_accuracy(counts), float(chance), rand, p_value, counts)


def _accuracy(counts: np.ndarray) -> float:
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())
