"""Cuts an ordination into groups: where its samples part, or else by the signs of its axes."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import kmeans, vq

from q2_patterns.design.codes import members
from q2_patterns.runtime.work import seeded
from q2_rulemine.algorithms.orthants import orthant_codes

MOST_CLUSTERS, MOST_AXES = 8, 4
# The gap between two groups' means, over the sum of their spreads. The halves of a bell curve reach
# 1.3, and those of an even gradient 1.73.
APART = 1.8
# Fewer samples than this can lie together by chance.
SMALLEST_CLUSTER = 5
STARTS_PER_CLUSTER = 4


@dataclass(frozen=True)
class Cut:
    n_axes: int
    n_clusters: int | None = None  # Of k-means. Without it, signs make the groups.

    @property
    def n_groups(self) -> int:
        return self.n_clusters or 2**self.n_axes

    def codes(self, coordinates: np.ndarray) -> np.ndarray:
        """Each sample's group. Clusters are numbered from the largest."""
        points = coordinates[:, : self.n_axes]
        if self.n_clusters is None:
            return orthant_codes(points)
        points = _whitened(points)
        count = min(self.n_clusters, len(points))
        centers, _ = kmeans(points, count, STARTS_PER_CLUSTER * count, seed=seeded(0, "k-means"))
        codes = vq(points, centers)[0]
        return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]


def cut_at_gaps(coordinates: np.ndarray) -> Cut:
    """The most clusters that all lie apart; if no cut does, the two that lie furthest apart."""
    separations = {}
    variances = coordinates[:, : MOST_AXES + 1].var(axis=0)
    # Axes past the steepest fall in variance are noise, in which any cluster can be split.
    falls = variances[:-1] / np.maximum(variances[1:], 1e-12 * variances[0])
    for n_axes in range(1, max(int(falls.argmax()) + 1, 2) + 1):
        for n_clusters in range(2, min(2**n_axes + 1, MOST_CLUSTERS) + 1):
            cut = Cut(n_axes, n_clusters)
            separations[cut] = _separation(coordinates[:, :n_axes], cut.codes(coordinates))

    def merit(cut: Cut) -> tuple[int, float]:
        apart = separations[cut] >= APART
        return cut.n_groups if apart else -cut.n_groups, separations[cut]

    return max(separations, key=merit)


def _whitened(points: np.ndarray) -> np.ndarray:
    """So that a long gradient does not hide a gap across it."""
    spreads = points.std(axis=0)
    return points / np.where(spreads > 0, spreads, 1)


def _separation(points: np.ndarray, codes: np.ndarray) -> float:
    """Of the closest two groups along the line between their means, less what chance adds."""
    groups = [_whitened(points)[rows] for rows in members(codes)]
    if len(groups) < 2 or min(map(len, groups)) < SMALLEST_CLUSTER:
        return -np.inf
    found = []
    for one, other in itertools.combinations(groups, 2):
        line = one.mean(axis=0) - other.mean(axis=0)
        spread = (one @ line).std(ddof=1) + (other @ line).std(ddof=1)
        found.append(line @ line / max(spread, 1e-12) - 2 / np.sqrt(min(len(one), len(other))))
    return min(found)
