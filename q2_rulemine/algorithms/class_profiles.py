"""How features are spread over the classes, for a reader of rankings and rules."""

import numpy as np

from q2_rulemine.algorithms.training import Training

SHOWN_PER_CLASS = 100


def prevalence(training: Training) -> np.ndarray:
    return training.values.getnnz(axis=0) / training.classes.size


def highest_class(training: Training) -> np.ndarray:
    """The class in which each feature has the highest mean rank, so that no outlier decides."""
    starts, rows, _, levels = training.columns
    n_samples, sizes = training.classes.size, np.bincount(training.classes)
    lengths = np.diff(starts)
    features = np.repeat(np.arange(lengths.size), lengths)
    # Mid-ranks, counted from that of the zeros, which then need no visit.
    zeros = (n_samples - lengths)[features]
    ranks = levels - starts[features] + (np.bincount(levels)[levels] + zeros) / 2
    cells = features * sizes.size + training.classes[rows]
    sums = np.bincount(cells, ranks, lengths.size * sizes.size).reshape(-1, sizes.size)
    return (sums / sizes).argmax(axis=1)


def spread(training: Training, feature: int, label: int) -> np.ndarray:
    """A class's sorted values of a feature; evenly spaced ones, if there are many."""
    starts, rows, values, _ = training.columns
    entries = slice(starts[feature], starts[feature + 1])
    stored = values[entries][training.classes[rows[entries]] == label]
    size = int(np.count_nonzero(training.classes == label))
    places = np.linspace(0, size - 1, min(size, SHOWN_PER_CLASS)).round().astype(int)
    return np.r_[np.zeros(size - stored.size), stored][places]
