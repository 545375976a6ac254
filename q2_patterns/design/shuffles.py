"""Moves labels within groups of units, for `Design.shuffles`."""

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
    """Relabellings of the samples, one per row of `labels`.

    When `exact`, they are all that there are, the observed one among them.
    """

    labels: np.ndarray
    exact: bool
    description: str

    def p_value(self, observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
        return permutation_p(observed, null, self.exact)


def shuffle_within(
    labels: np.ndarray, groups: Sequence[np.ndarray], permutations: int, rng: np.random.Generator
) -> tuple[np.ndarray, bool]:
    """Shuffled labels, and whether they are every labelling, which they are if those are few."""
    if permutations > 0 and count_labellings(labels, groups) <= permutations:
        orders = [list(_distinct_orders(labels[group])) for group in groups]
        shuffled = np.empty((math.prod(map(len, orders)), labels.size), labels.dtype)
        units = np.concatenate(groups)
        for row, choice in zip(shuffled, itertools.product(*orders), strict=True):
            row[units] = np.concatenate(choice)
        return shuffled, True
    shuffled = np.tile(labels, (permutations, 1))
    for group in groups:
        shuffled[:, group] = rng.permuted(shuffled.take(group, axis=1), axis=1)
    return shuffled, False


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
