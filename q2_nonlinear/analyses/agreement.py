"""How well clusters agree with classes."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from q2_patterns.results.stored import stored
from q2_patterns.stats.resampling import Shuffles


@stored
@dataclass(frozen=True)
class Agreement:
    # The share of samples that are right under the best one-to-one matching.
    accuracy: float
    chance_accuracy: float
    adjusted_rand: float
    p_value: float  # Of the adjusted Rand index.
    counts: np.ndarray  # classes x clusters


def agreement(clusters: np.ndarray, classes: np.ndarray, shuffles: Shuffles) -> Agreement:
    shape = (int(classes.max()) + 1, int(clusters.max()) + 1)

    def cross(labels: np.ndarray) -> np.ndarray:
        cells = labels.astype(np.int64) * shape[1] + clusters
        return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

    counts = cross(classes)
    null = np.array([(_accuracy(c), _adjusted_rand(c)) for c in map(cross, shuffles.labels)])
    rand = _adjusted_rand(counts)
    p_value = float(shuffles.p_value(rand, null[:, 1]))
    return Agreement(_accuracy(counts), float(null[:, 0].mean()), rand, p_value, counts)


def _accuracy(counts: np.ndarray) -> float:
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())


def _adjusted_rand(counts: np.ndarray) -> float:
    """From the cross table, since scikit-learn's checks of labels would slow every shuffle."""
    together, in_class, in_cluster, pairs = (
        float((sizes * (sizes - 1)).sum())
        for sizes in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    )
    expected = in_class * in_cluster / pairs
    room = (in_class + in_cluster) / 2 - expected
    return (together - expected) / room if room else 1.0
