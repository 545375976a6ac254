"""Moves labels within groups, and counts the ways to do so."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from q2_patterns.design.significance import permutation_p

# No test tells more labellings than these from infinitely many.
COUNTLESS = 10**200


@dataclass(frozen=True)
class Shuffles:
    """Relabellings of the samples, one per row of `labels`, for statistics that are not linear.

    When `exact`, they are all that there are, the observed one among them.
    """

    labels: np.ndarray
    exact: bool
    description: str

    @property
    def count(self) -> int:
        return len(self.labels)

    def p_value(self, observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
        """The share of the shuffles that do at least as well.

        Parameters
        ----------
        observed
            Any number of statistics of the real labels.
        null
            The statistic of each shuffle.

        Returns
        -------
        np.ndarray
        """
        return permutation_p(observed, null, self.exact)


def shuffle_within(
    labels: np.ndarray,
    groups: Sequence[np.ndarray],
    permutations: int,
    rng: np.random.Generator,
    every: bool,
) -> np.ndarray:
    """Shuffles labels within groups.

    Parameters
    ----------
    labels, groups
        The labels, and the places of those that may be swapped.
    permutations, rng
        How many to draw, and from what.
    every
        Whether to list each distinct result instead.

    Returns
    -------
    np.ndarray
        A row for each shuffle.
    """
    if not every:
        shuffled = np.tile(labels, (permutations, 1))
        for group in groups:
            shuffled[:, group] = rng.permuted(shuffled.take(group, axis=1), axis=1)
        return shuffled
    orders = [list(_distinct_orders(labels[group])) for group in groups]
    shuffled = np.tile(labels, (math.prod(map(len, orders)), 1))
    for row, choice in zip(shuffled, itertools.product(*orders), strict=True):
        for group, order in zip(groups, choice, strict=True):
            row[group] = order
    return shuffled


def count_labellings(labels: np.ndarray, groups: Sequence[np.ndarray]) -> int:
    count = 1
    for group in groups:
        placed = 0
        for repeats in np.unique(labels[group], return_counts=True)[1].tolist():
            placed += repeats
            count *= math.comb(placed, repeats)
            if count > COUNTLESS:
                return COUNTLESS
    return count


def count_renamings(classes: np.ndarray, groups: Sequence[np.ndarray]) -> int:
    """The labellings that only swap the names of whole classes, and so tie in any test."""
    sizes = np.array([np.bincount(classes[group], minlength=classes.max() + 1) for group in groups])
    alike = Counter(column.tobytes() for column in sizes.T if column.any())
    return math.prod(map(math.factorial, alike.values()))


def _distinct_orders(labels: np.ndarray) -> Iterator[np.ndarray]:
    is_first = labels == labels[0]
    if is_first.all():
        yield labels
        return
    for rest in _distinct_orders(labels[~is_first]):
        for places in itertools.combinations(range(labels.size), rest.size):
            order = np.full_like(labels, labels[0])
            order[list(places)] = rest
            yield order
