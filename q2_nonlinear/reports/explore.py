"""The findings of `explore`: the test and its taxa lead, and the other steps support them."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from q2_nonlinear.analyses.association import CommunityTests
from q2_nonlinear.analyses.clusters import Clustering
from q2_nonlinear.analyses.effects import FeatureEffects
from q2_nonlinear.analyses.networks import PCCorr
from q2_nonlinear.analyses.separability import Separability
from q2_nonlinear.reports import clusters as clustering
from q2_nonlinear.reports import pc_corr, separability
from q2_nonlinear.reports.association import association_finding
from q2_nonlinear.reports.effects import EffectViews
from q2_patterns.report import Block, Finding, Row, Section, Stats, Text
from q2_patterns.report.naming import gap_note


def findings(
    scores: Separability,
    clusters: Clustering,
    network: PCCorr,
    taxonomy: pd.Series | None,
    association: tuple[CommunityTests, FeatureEffects] | None,
) -> list[Finding]:
    """Without an `association`, the scan leads."""
    variables = [clusters.samples["cluster"], association[0].metadata if association else None]
    scan, grouped = (
        separability.finding(scores, variables, beside_a_test=association is not None),
        clustering.finding(clusters),
    )
    linked = pc_corr.finding(network, taxonomy)
    linked = _supporting(
        replace(linked, lead=()), "The network's component", [Text(linked.answer), *linked.lead]
    )
    if association is None:
        linked = replace(linked, trust=[*linked.trust, *gap_note(network.tested.index, taxonomy)])
        return [scan, _supporting(grouped, "The clusters", [Text(grouped.answer)]), linked]

    test = association_finding(*association, taxonomy, draw_samples=False)
    views, (best, *_) = EffectViews(association[1], taxonomy), separability.maps(scores, variables)
    volcano = Section("The size and certainty of every feature's change", [views.volcano()])
    both = [Text(scan.answer), Text(grouped.answer)]
    return [
        replace(test, lead=[Row([best, views.forest()])], details=[volcano, *test.details]),
        replace(_supporting(scan, "Every ordination", both), title="Ordinations and clusters"),
        _supporting(grouped, "The clusters", []),
        linked,
    ]


def _supporting(finding: Finding, folded_title: str, shown: Sequence[Block]) -> Finding:
    """With only `shown` in its section, and all its figures in one folded part."""
    further = [block for part in (*finding.sections, *finding.details) for block in part.blocks]
    folded = Section(folded_title, [Stats(finding.stats), *finding.lead, *further])
    return replace(finding, answer="", stats=(), lead=shown, sections=(), details=[folded])
