"""Keeps rules, cards and their figures from describing fewer than five subjects."""

import itertools
from collections.abc import Sequence

import numpy as np

from q2_patterns.data.normalization import Matrix
from q2_patterns.design.design import Design
from q2_patterns.design.privacy import fewest_described
from q2_rulemine.algorithms.rule_list import Condition, Rule, conditions_met, first_match

BINS_PER_DECADE = 5
# Evenly spaced bins are a power of two wide, and between this many and twice as many.
FEWEST_EVEN_BINS = 8


def fewest_for_class(design: Design, label: int) -> int:
    """The subjects that a rule or a line must rest on. A smaller class could never be called."""
    return min(fewest_described(design), np.unique(design.subjects[design.labels == label]).size)


def subjects_in(marks: np.ndarray, design: Design) -> np.ndarray:
    """For each row of `marks`, which marks some samples, the number of their subjects."""
    return np.array([np.unique(design.subjects[row]).size for row in marks], dtype=np.int64)


def without_narrow_rules(rules: Sequence[Rule], values: Matrix, design: Design) -> list[Rule]:
    """Drops each condition that too few subjects fail, and then each rule that takes too few.

    The samples of a dropped rule fall to the later ones. The last rule is the default.
    """
    kept = []
    for conditions, label in rules:
        failing = subjects_in(~conditions_met(conditions, values), design)
        is_broad = failing >= min(fewest_described(design), design.most_folds)
        kept.append(Rule(tuple(itertools.compress(conditions, is_broad)), label))
        if not kept[-1].conditions:
            break
    while len(kept) > 1:
        taken = first_match([rule.conditions for rule in kept], values)
        covers = subjects_in(taken == np.arange(len(kept))[:, None], design)
        is_narrow = covers < [fewest_for_class(design, rule.label) for rule in kept]
        if not is_narrow.any():
            break
        # A narrow default is widened by dropping the rule before it.
        del kept[min(int(is_narrow.argmax()), len(kept) - 2)]
    return kept


def pooled_bins(bins: np.ndarray, subjects: np.ndarray, fewest: int) -> list[np.ndarray]:
    """Joins neighbouring bins until each holds `fewest` subjects.

    Parameters
    ----------
    bins, subjects
        Of each sample.
    fewest
        With fewer subjects in all, there is no pool.

    Returns
    -------
    list of np.ndarray
        The places of each pool's samples, from the lowest bin up.
    """
    pools, waiting = [], np.empty(0, dtype=np.int64)
    for value in np.unique(bins):
        waiting = np.r_[waiting, np.flatnonzero(bins == value)]
        if np.unique(subjects[waiting]).size >= fewest:
            pools.append(waiting)
            waiting = waiting[:0]
    if pools:
        pools[-1] = np.r_[pools[-1], waiting]
    return pools


def bin_middles(values: np.ndarray, bounds: Sequence[Condition], is_logged: bool) -> np.ndarray:
    """The middle of each value's bin. Zero has a bin of its own, and none straddles a threshold."""
    if is_logged or values.min() < 0:
        width = 2.0 ** np.floor(np.log2(np.ptp(values) / FEWEST_EVEN_BINS))
        grid = width * np.arange(values.min() // width - 1, values.max() // width + 2)
    else:
        places = np.floor(BINS_PER_DECADE * np.log10(values[values > 0]))
        grid = 10 ** (np.arange(places.min() - 1, places.max() + 3) / BINS_PER_DECADE)
    # A bin holds its lower edge.
    cuts = [at if operator == ">=" else np.nextafter(at, np.inf) for _, operator, at in bounds]
    edges = np.unique(np.r_[grid, cuts, 0, np.nextafter(0, 1)])
    above = np.searchsorted(edges, values, side="right")
    return (edges[above - 1] + edges[above]) / 2
