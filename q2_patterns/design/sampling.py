"""Evens out how often the subjects of each group were sampled."""

import numpy as np
from scipy.stats import kruskal

from q2_patterns.design.codes import crossed, first_rows, lowest_at_quantile, members
from q2_patterns.design.significance import HINT
from q2_patterns.runtime.work import seeded


def evenly_sampled(subjects: np.ndarray, groups: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """Where one group is sampled more often, its subjects keep only some of their samples.

    A mean of many samples varies less and is seldom zero, which would give the group away in a
    shuffle. A subject that is flipped keeps its own schedule in every draw, and so all its samples.

    Parameters
    ----------
    subjects, groups
        Codes for each sample.
    shuffled
        Whether each sample's subject has one label.

    Returns
    -------
    np.ndarray
        The sorted rows to keep.
    """
    everything, rows = np.arange(subjects.size), np.flatnonzero(shuffled)
    if not rows.size:
        return everything
    own = crossed(subjects[rows])
    sizes, groups = np.bincount(own), groups[rows][first_rows(own)]
    by_group = [sizes[some] for some in members(groups)]
    if not np.ptp(sizes) or len(by_group) < 2 or kruskal(*by_group).pvalue > HINT:
        return everything
    rng, counts = seeded(0, "even sampling"), lowest_at_quantile(sizes, groups).astype(int)
    surplus = [rng.permutation(some)[n:] for some, n in zip(members(own), counts, strict=True)]
    return np.delete(everything, rows[np.concatenate(surplus)])
