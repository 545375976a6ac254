"""Whether read depth alone tells the classes apart."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from q2_patterns.runtime.work import seeded
from q2_patterns.stats.resampling import shuffle_labels
from q2_patterns.stats.scoring import auroc
from q2_patterns.study.normalization import shows_depth

PERMUTATIONS = 999


@dataclass(frozen=True)
class DepthCheck:
    # Of the pair of classes that depth separates best, whichever way round: 0.5 to 1.
    auroc: float
    # Of the Kruskal-Wallis statistic, by shuffles that respect subjects.
    p_value: float
    medians: dict[str, float]
    # False for proportions and rarefied tables, whose totals no longer show the depth.
    varies: bool

    @property
    def confounded(self) -> bool:
        return self.varies and (self.p_value <= 0.05 or self.auroc >= 0.9)


def check_depth(
    totals: np.ndarray, classes: np.ndarray, names: Sequence[str], subjects: np.ndarray | None
) -> DepthCheck:
    by_class = [totals[classes == code] for code in range(len(names))]
    medians = {name: float(np.median(depths)) for name, depths in zip(names, by_class, strict=True)}
    if not shows_depth(totals):
        return DepthCheck(0.5, 1.0, medians, varies=False)

    areas = [
        float(auroc(np.arange(one.size + other.size) < one.size, np.r_[one, other]))
        for one, other in itertools.combinations(by_class, 2)
    ]
    ranks = rankdata(totals) - (totals.size + 1) / 2

    def between_classes(labels: np.ndarray) -> float:
        return (np.bincount(labels, ranks) ** 2 / np.bincount(labels)).sum()

    shuffles = shuffle_labels(classes.astype(np.int16), subjects, PERMUTATIONS, seeded(0, "depth"))
    null = np.array([between_classes(labels) for labels in shuffles.labels])
    p_value = float(shuffles.p_value(between_classes(classes), null))
    return DepthCheck(max(max(area, 1 - area) for area in areas), p_value, medians, varies=True)
