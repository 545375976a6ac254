"""Whether read depth follows the outcome, and the depths at which it would not."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from q2_patterns.data.reads import are_even
from q2_patterns.design.codes import crossed, in_order_of_first_rows, lowest_at_quantile, members
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import places
from q2_patterns.design.significance import HINT, SIGNIFICANT
from q2_patterns.inference.class_metrics import auroc
from q2_patterns.inference.feature_tests import explained
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import seeded

# Enough to reach p = 0.001, at which a profile stops.
PERMUTATIONS = 999
# Depth is also checked inside each study or batch of so many samples. Smaller ones would add more
# noise to the test than they could show.
FEWEST_CHECKED = 20
# Blanks and failed libraries lie hundreds of times below the others, and a shallow run seldom more
# than ten times.
BLANK_BELOW = 1 / 20


@stored
@dataclass(frozen=True)
class DepthCheck:
    """Of the table as it was given. A number's quartiles stand for classes."""

    # Of the pair of classes that depth separates best, whichever way round: 0.5 to 1.
    auroc: float
    # Of the ranks of the depths, by shuffles that respect the design.
    p_value: float
    # Empty where depth is known only by the least that a sample shows.
    medians: dict[str, float]
    # False for rarefied tables, and for values that do not show how many reads there were.
    varies: bool
    # The share of the reads that matching kept, if depths were matched.
    kept: float | None = None
    # Of whether depths are more spread out on one side of the outcome.
    spread_p_value: float = 1.0
    # Whether depth was made a confounder, for a table that could not be thinned.
    allowed_for: bool = False
    # False if the table shows no reads. Any depths are then judged by the least that samples show.
    of_reads: bool = True

    @property
    def least_p_value(self) -> float:
        return min(self.p_value, self.spread_p_value)

    @property
    def calls_for_matching(self) -> bool:
        """A hint is enough, since matching depths that hardly differ costs hardly any reads."""
        return self.varies and self.least_p_value <= HINT

    @property
    def confounded(self) -> bool:
        """Whether depth still tells the classes apart."""
        untreated = self.kept is None and not self.allowed_for
        return self.varies and untreated and self.least_p_value <= SIGNIFICANT


NO_DEPTH = DepthCheck(0.5, 1.0, {}, varies=False)


def check_depth(depths: np.ndarray, design: Design) -> DepthCheck:
    """Tests whether depths are higher, or more spread out, on one side of the outcome.

    Parameters
    ----------
    depths
        One for each sample.
    design
        With an outcome.

    Returns
    -------
    DepthCheck
    """
    assert design.outcome is not None
    names, groups = design.outcome.group_names, design.groups
    by_group = {names[groups[rows[0]]]: depths[rows] for rows in members(groups)}
    medians = {name: float(np.median(own)) for name, own in by_group.items()}
    if are_even(depths):
        return replace(NO_DEPTH, medians=medians)
    areas = [
        float(auroc(np.arange(one.size + other.size) < one.size, np.r_[one, other]))
        for one, other in itertools.combinations(by_group.values(), 2)
    ]
    widest = max((max(area, 1 - area) for area in areas), default=0.5)
    of_level, of_spread = p_values_of(depths, design)
    return DepthCheck(widest, of_level, medians, True, spread_p_value=of_spread)


def p_values_of(values: np.ndarray, design: Design) -> tuple[float, float]:
    """Tests one number of each sample against the outcome.

    Cases may be deeper in one study and shallower in the next, so large cells count apart.

    Parameters
    ----------
    values
        Such as depths or totals.
    design
        With an outcome.

    Returns
    -------
    float, float
        Of the values' ranks, and of those ranks' distance from the middle.
    """
    # In this order, the samples' names have no say in the shuffles.
    order = np.lexsort((design.labels, values))
    values, design = values[order], design.take(order)
    design = replace(design, subjects=in_order_of_first_rows(design.subjects))
    cells = design.confounders.cells
    parts = crossed(np.where(np.bincount(cells)[cells] >= FEWEST_CHECKED, cells, -1))
    ranks = np.empty(design.size)
    for rows in members(parts):
        ranks[rows] = places(values[rows])
    at = np.arange(design.size), parts
    columns = sparse.hstack([sparse.csr_matrix((x, at)) for x in (ranks, ranks**2)], format="csr")
    by_part = explained(columns, design.frame)
    draws = design.draws(PERMUTATIONS, seeded(0, "depth"))
    statistics = np.vstack([by_part(draws.contrasts(piece)) for piece in draws.pieces()])
    level, spread = (draws.p_value(half.sum(axis=1)) for half in np.hsplit(statistics, 2))
    return level, spread


def matched_depths(depths: np.ndarray, design: Design) -> np.ndarray:
    """For each sample, the lowest depth that any class has at its own quantile.

    That keeps far more reads than rarefying to one depth. Studies and batches are matched apart.

    Parameters
    ----------
    depths
        One for each sample.
    design
        With an outcome.

    Returns
    -------
    np.ndarray
    """
    targets, cells, groups = depths.copy(), design.confounders.cells, design.groups
    for cell in members(cells):
        targets[cell] = lowest_at_quantile(depths[cell], groups[cell])
    # Samples of one depth share their quantiles, which would otherwise follow their names.
    ties = crossed(cells, groups, depths)
    return np.minimum((np.bincount(ties, targets) / np.bincount(ties))[ties].round(6), depths)


def blank_classes(depths: np.ndarray, design: Design) -> list[int]:
    """The classes that hold next to no reads, as laboratory blanks do.

    Parameters
    ----------
    depths
        One for each sample.
    design
        With an outcome.

    Returns
    -------
    list of int
        Their codes. None if fewer than two classes would remain.
    """
    if design.numeric:
        return []
    codes = design.labels
    blanks = [
        int(code)
        for code in np.unique(codes)
        if np.median(depths[codes == code]) < BLANK_BELOW * np.median(depths[codes != code])
    ]
    return blanks if np.unique(codes).size - len(blanks) >= 2 else []


def failed_libraries(depths: np.ndarray, design: Design) -> np.ndarray:
    """Marks the samples that lie far below the others of their class and batch.

    Matching would thin as many samples of every other class to next to nothing.

    Parameters
    ----------
    depths
        One for each sample.
    design
        Without an outcome, all samples are of one class.

    Returns
    -------
    np.ndarray
    """
    failed = np.zeros(design.size, dtype=bool)
    for rows in members(crossed(design.confounders.cells, design.groups)):
        # The lower median, so that two samples always remain.
        usual = np.quantile(depths[rows], 0.5, method="lower")
        failed[rows] = depths[rows] < BLANK_BELOW * usual
    return failed
