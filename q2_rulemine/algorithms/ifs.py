"""Incremental feature selection: RIPPER cross-validated on the top k features, for each k."""

from dataclasses import dataclass

import numpy as np

from q2_patterns.inference.class_metrics import mcc, standardizing
from q2_patterns.runtime.work import blocks, parallel_map, seeded, task_seed
from q2_rulemine.algorithms.balancing import learning_rows
from q2_rulemine.algorithms.ripper import Ripper
from q2_rulemine.algorithms.settings import IFSSettings, RipperSettings
from q2_rulemine.algorithms.sorted_table import SortedTable

# Consecutive sizes share most of their work, so a task takes as many as fill a second.
# More samples also give more rules, so a fit costs about their number to the power 1.5.
WORK_PER_TASK = 16e6
# Without a `step`, each size is about this many times the last. Closer ones differ only by noise.
GROWTH = 1.25


@dataclass(frozen=True)
class PrefixScores:
    sizes: np.ndarray
    confusion: np.ndarray  # Sizes x true classes x predicted ones, pooled over the folds.
    mean_rules: np.ndarray

    @property
    def mcc(self) -> np.ndarray:
        return mcc(self.confusion)

    def smallest_within(self, tolerance: float) -> int:
        """The smallest size whose MCC is within `tolerance` of the highest."""
        scores = self.mcc
        return int(self.sizes[np.argmax(scores >= scores.max() - tolerance - 1e-12)])


def sizes_to_try(n_ranked: int, settings: IFSSettings, growth: float = GROWTH) -> np.ndarray:
    """step, 2 step, ... and the last; only 0 if no feature is ranked."""
    largest = min(n_ranked, settings.max_features)
    if settings.step is not None:
        return np.r_[np.arange(settings.step, largest, settings.step), largest]
    sizes = np.round(growth ** np.arange(np.emath.logn(growth, largest + 1))).astype(np.int64)
    return np.unique(np.r_[sizes[sizes < largest], largest])


class CrossValidation:
    """Fixed folds, on which RIPPER is scored with any features."""

    def __init__(
        self,
        training: SortedTable,
        n_folds: int,
        settings: RipperSettings,
        random_state: int,
    ) -> None:
        columns, classes, design = training.columns, training.classes, training.design
        self._weights = standardizing(design)
        self._classes, self._random_state = classes, random_state
        self._n_classes, self._n_features = classes.max() + 1, columns.starts.size - 1
        self._learners = []
        for fold, (train, test) in enumerate(design.folds(n_folds, seeded(random_state, "folds"))):
            if train.size:
                rng, seed = (
                    seeded(random_state, "balance", fold),
                    task_seed(random_state, "rules", fold),
                )
                rows = train[learning_rows(design.take(train), settings.equal_classes, rng)]
                self._learners.append((Ripper(columns, classes, rows, settings, seed), test))

    def curve(self, features: np.ndarray, sizes: np.ndarray, n_jobs: int | str = 1) -> PrefixScores:
        parts = blocks(sizes.size, int(WORK_PER_TASK / self._classes.size**1.5))
        tasks = [(fold, part) for part in parts for fold in range(len(self._learners))]
        outcomes = parallel_map(
            lambda task: self._test(task[0], features, sizes[task[1]]), tasks, n_jobs, "IFS curve"
        )
        confusion = np.zeros((sizes.size, self._n_classes, self._n_classes))
        rule_counts = np.zeros(sizes.size)
        for (_, part), (fold_confusion, fold_counts) in zip(tasks, outcomes, strict=True):
            confusion[part] += fold_confusion
            rule_counts[part] += fold_counts
        return PrefixScores(sizes, confusion, rule_counts / max(len(self._learners), 1))

    def random_subsets(self, size: int, count: int, n_jobs: int | str = 1) -> np.ndarray:
        """The MCC of `count` random subsets of all the features."""

        def score(number: int) -> float:
            rng = seeded(self._random_state, "subset", number)
            features, sizes = rng.choice(self._n_features, size, replace=False), np.array([size])
            folds = range(len(self._learners))
            confusions = [self._test(fold, features, sizes)[0][0] for fold in folds]
            return float(mcc(np.sum(confusions, axis=0)))

        return np.array(parallel_map(score, range(count), n_jobs, "Random subsets"))

    def _test(
        self, fold: int, features: np.ndarray, sizes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        learner, test = self._learners[fold]
        fits, width = learner.try_prefixes(features, sizes, test), self._n_classes
        cells = (np.arange(sizes.size)[:, None] * width + self._classes[test]) * width
        weights = np.tile(self._weights[test], sizes.size)
        confusion = np.bincount((cells + fits.predicted).ravel(), weights, sizes.size * width**2)
        return confusion.reshape(-1, width, width), fits.rule_counts
