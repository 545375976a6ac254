"""Whether read depth follows the outcome, and thinning samples until it does not."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import sample_totals
from q2_patterns.data.reads import thin
from q2_patterns.design.codes import crossed, lowest_at_quantile, members
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import places
from q2_patterns.design.significance import HINT, SIGNIFICANT
from q2_patterns.inference.class_metrics import auroc
from q2_patterns.inference.feature_tests import explained
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import seeded

PERMUTATIONS = 999
# Depth is also checked inside each study or batch that has so many samples.
LARGE_CELL = 20


@stored
@dataclass(frozen=True)
class DepthCheck:
    """Of the table as it was given. A number's quartiles stand for classes."""

    # Of the pair of classes that depth separates best, whichever way round: 0.5 to 1.
    auroc: float
    # Of the ranks of the depths, by shuffles that respect the design.
    p_value: float
    medians: dict[str, float]
    # False for rarefied tables, and for values that do not show how many reads there were.
    varies: bool
    # The share of the reads that matching kept, if depths were matched.
    kept: float | None = None

    @property
    def calls_for_matching(self) -> bool:
        return self.varies and self.p_value <= HINT

    @property
    def confounded(self) -> bool:
        """Whether depth still tells the classes apart."""
        return self.varies and self.kept is None and self.p_value <= SIGNIFICANT


def check_depth(depths: np.ndarray, design: Design, known: bool = True) -> DepthCheck:
    assert design.outcome is not None
    names, groups = design.outcome.group_names, design.groups
    by_group = {names[groups[rows[0]]]: depths[rows] for rows in members(groups)}
    medians = {name: float(np.median(own)) for name, own in by_group.items()}
    # A rarefied table that has since lost a few features is still even.
    if not known or np.ptp(np.quantile(depths, [0.02, 0.98])) <= 0.05 * np.median(depths):
        return DepthCheck(0.5, 1.0, medians, varies=False)
    areas = [
        float(auroc(np.arange(one.size + other.size) < one.size, np.r_[one, other]))
        for one, other in itertools.combinations(by_group.values(), 2)
    ]
    widest = max((max(area, 1 - area) for area in areas), default=0.5)
    return DepthCheck(widest, _p_value(depths, design), medians, True)


def _p_value(depths: np.ndarray, design: Design) -> float:
    """Cases may be deeper in one study and shallower in the next, so large cells count apart."""
    cells = design.confounders.cells
    parts = crossed(np.where(np.bincount(cells)[cells] >= LARGE_CELL, cells, -1))
    ranks = np.empty(design.size)
    for rows in members(parts):
        ranks[rows] = places(depths[rows])
    by_part = explained(sparse.csr_matrix((ranks, (np.arange(design.size), parts))), design.frame)
    draws = design.draws(PERMUTATIONS, seeded(0, "depth"))
    sums = [by_part(draws.contrasts(piece)).sum(axis=1) for piece in draws.pieces()]
    return draws.p_value(np.concatenate(sums))


def match_depths(
    reads: sparse.csr_matrix, design: Design, sample_ids: np.ndarray, check: DepthCheck
) -> tuple[sparse.csr_matrix, DepthCheck]:
    thinned = thin(reads, matched_depths(sample_totals(reads), design), sample_ids)
    return thinned, replace(check, kept=float(thinned.sum() / reads.sum()))


def matched_depths(depths: np.ndarray, design: Design) -> np.ndarray:
    """For each sample, the lowest depth that any class has at its own quantile.

    That keeps far more reads than rarefying to one depth. Studies and batches are matched apart.
    """
    targets, groups = depths.copy(), design.groups
    for cell in members(design.confounders.cells):
        targets[cell] = lowest_at_quantile(depths[cell], groups[cell]).round()
    return targets
