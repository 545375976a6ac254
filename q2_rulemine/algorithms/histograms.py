"""A feature's values in coarse bins, so that a rule set can be drawn and hold no sample's value."""

from collections.abc import Sequence

import numpy as np

from q2_rulemine.algorithms.rule_list import Condition

BINS_PER_DECADE = 5
# Evenly spaced bins are a power of two wide, and between this many and twice as many.
FEWEST_EVEN_BINS = 8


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
