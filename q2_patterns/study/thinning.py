"""The two ways to thin reads: to matched depths, and to one depth. Each says what it did."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from q2_patterns.data.decisions import Decision
from q2_patterns.data.kinds import TableKind
from q2_patterns.data.normalization import sample_totals
from q2_patterns.data.reads import detection_floor, thin
from q2_patterns.design.design import Design
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.study.depth import DepthCheck, matched_depths

# In other units a small value is only roughly so many reads. A floor of as many reads as one
# thinned read stands for hides that; beyond 5 it only costs features.
HIGHEST_ADDED_FLOOR = 5
# A library below this share of the tenth percentile lies outside the run's usual spread, and sets
# nobody's depth.
TOO_SHALLOW_BELOW = 0.5


@dataclass(frozen=True)
class Thinning:
    """Fewer reads of the same samples and features."""

    reads: sparse.csr_matrix
    # What each sample was thinned to.
    depths: np.ndarray
    kept: float
    decision: Decision


def to_matched_depths(
    reads: sparse.csr_matrix,
    kind: TableKind,
    depths: np.ndarray,
    design: Design,
    check: DepthCheck,
    purpose: str = "",
) -> Thinning:
    """Thins samples until their depths are alike on all sides of the outcome.

    Parameters
    ----------
    reads, kind
        Samples x features, and the kind of table that they come from.
    depths, design, check
        What is matched, across what, and the test that called for it.
    purpose
        As in "the tests of single features", if only part of an analysis uses the result.

    Returns
    -------
    Thinning
    """
    targets = matched_depths(depths, design)
    thinned, floor = _thinned(reads, kind, targets / depths)
    kept = float(thinned.sum() / reads.sum())
    seemed = "differed" if check.least_p_value <= SIGNIFICANT else "may have differed"
    how = "" if check.p_value <= check.spread_p_value else " in its spread"
    decision = Decision(
        "thinning",
        _about(purpose),
        f"deeper samples were thinned to match, which kept {_percent(kept)} of the reads",
        f"Depth {seemed}{how} with the outcome (p = {check.least_p_value:.2g}), and deeper samples "
        "detect more features.",
        "`depth`",
        _method(
            kind,
            "to the lowest depth of any group at their own quantile",
            kept,
            floor,
            purpose,
        ),
    )
    return Thinning(thinned, targets, kept, decision)


def to_one_depth(reads: sparse.csr_matrix, kind: TableKind, purpose: str = "") -> Thinning:
    """Thins samples to the lowest depth among those that are not far too shallow.

    Parameters
    ----------
    reads, kind, purpose
        As for `to_matched_depths`.

    Returns
    -------
    Thinning
        The samples that fall far short keep their own `depths`, which are below the largest.
    """
    depths = sample_totals(reads)
    common = depths[depths >= TOO_SHALLOW_BELOW * np.quantile(depths, 0.1)].min()
    targets = np.minimum(depths, common)
    thinned, floor = _thinned(reads, kind, targets / depths)
    kept = float(thinned.sum() / reads.sum())
    decision = Decision(
        "thinning",
        _about(purpose),
        f"samples were thinned to about {common:,.0f} reads",
        "Deeper samples detect more features.",
        "`depth`",
        _method(
            kind,
            f"to an expected {common:,.0f} reads",
            kept,
            floor,
            purpose,
        ),
    )
    return Thinning(thinned, targets, kept, decision)


def _thinned(
    reads: sparse.csr_matrix, kind: TableKind, shares: np.ndarray
) -> tuple[sparse.csr_matrix, int]:
    floor = detection_floor(reads)
    if kind is TableKind.SCALED_COUNTS and (shares < 1).any():
        floor = max(floor, min(HIGHEST_ADDED_FLOOR, round(1 / np.median(shares[shares < 1]))))
    return thin(reads, shares, floor), floor


def _about(purpose: str) -> str:
    return f"Read depth, for {purpose}" if purpose else "Read depth"


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _method(kind: TableKind, target: str, kept: float, floor: int, purpose: str) -> str:
    scaled = "counted in multiples of their smallest value and " * (kind is TableKind.SCALED_COUNTS)
    floored = f", and counts under {floor:,} were set to zero" * (floor > 1)
    opening = f"For {purpose}" if purpose else "To remove differences in sequencing depth"
    return (
        f"{opening}, samples were {scaled}thinned binomially {target}{floored}, which kept "
        f"{_percent(kept)} of the reads."
    )
