"""The record of the reads that were thinned for the tests of single taxa.

It gives no p-values. The study's own check is the one statement on whether read depth follows the
outcome, and a figure for two of its classes, or for the typical feature, would seem to deny it.
"""

from collections.abc import Iterator, Mapping, Sequence

from q2_nonlinear.analyses.contrasts import Scaled, Thinned
from q2_patterns.data.decisions import Decision
from q2_patterns.runtime.messages import listed

MOST_LISTED = 4


def thinnings_of(scaled: Sequence[Scaled]) -> Iterator[Decision]:
    """One decision for each reason to thin, however many comparisons it held for."""
    if for_depth := {one.label: one.for_depth for one in scaled if one.for_depth}:
        yield _decision(
            "Read depth, for the tests of single taxa",
            "Each comparison has its depths matched among its own samples, so that shallow samples "
            "outside it cost it nothing.",
            "read depth",
            for_depth,
        )
    if for_blooms := {one.label: one.for_blooms for one in scaled if one.for_blooms}:
        yield _decision(
            "Blooms, for the tests of single taxa",
            "Abundant features seem to take more of the reads on one side. Even at equal depths "
            "that leaves fewer for the typical feature, and rare ones would go unseen there.",
            "the typical feature's reads",
            for_blooms,
        )


def _decision(about: str, reason: str, matched: str, thinned: Mapping[str, Thinned]) -> Decision:
    """`thinned` is by the label of the comparison, which is empty if the study has only one."""
    shares = [one.kept for one in thinned.values()]
    if len(thinned) > MOST_LISTED:
        kept = f"{min(shares):.0%} to {max(shares):.0%} of the reads in {len(thinned)} comparisons"
    else:
        kept = listed(
            f"{one.kept:.0%}" + " of the reads" * (place == 0) + f" for {label}" * bool(label)
            for place, (label, one) in enumerate(thinned.items())
        )
    method = (
        f"For the tests of single taxa, where {matched} followed the outcome within a comparison, "
        f"its samples were thinned binomially to match, which kept {kept}."
    )
    if list(thinned) == [""]:
        method = thinned[""].method
    reading = f"samples were thinned to match, which kept {kept}"
    return Decision("thinning", about, reading, reason, "`depth`", method)
