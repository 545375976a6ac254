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
from q2_nonlinear.reports.taxa import NamedTaxa
from q2_patterns.report import Block, Finding, Section, Stats, Text
from q2_patterns.report.design import hardly_tells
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
    scan = separability.finding(scores, variables, beside_a_test=association is not None)
    grouped, linked = _clusters(clusters), _network(network, taxonomy)
    if association is None:
        linked = replace(linked, trust=[*linked.trust, *gap_note(network.tested.index, taxonomy)])
        return [scan, grouped, linked]
    tests, effects = association
    ordination, *further = scan.lead
    scan = replace(scan, lead=further)
    test = association_finding(tests, NamedTaxa(effects, taxonomy), ordination)
    sentence = scan.answer
    if scores.familiar is not None and not scores.beats_familiar:
        sentence = (
            f"None of the {len(scores.ranking):,} ordinations tried shows {scores.record.column} "
            "clearly better than Bray-Curtis PCoA."
        )
    return [test, _supporting(scan, "Every ordination", sentence, ()), grouped, linked]


def _clusters(clusters: Clustering) -> Finding:
    finding = clustering.finding(clusters)
    follow_the_outcome = clusters.test is not None and clusters.test.beats_chance
    if clusters.modality is None or clusters.modality.groups_exist:
        return _supporting(finding, "The clusters", finding.answer, finding.lead)
    sentence = "With their labels hidden, the samples form no clearly distinct clusters"
    if follow_the_outcome:
        sentence += f", though groups cut from them go with {clusters.record.column}"
    return _supporting(finding, "The clusters", f"{sentence}.", ())


def _network(network: PCCorr, taxonomy: pd.Series | None) -> Finding:
    finding = replace(pc_corr.finding(network, taxonomy), title="Network")
    if network.scan is None or network.scan.verdict != "follows":
        sentence = (
            f"No principal component clearly follows {network.record.column}, so the PC-corr "
            "network may have another cause."
        )
        if hardly_tells(network.record):
            sentence = (
                "This design can hardly tell whether the PC-corr network follows "
                f"{network.record.column}."
            )
        return _supporting(finding, "The network and its component", sentence, ())
    if network.nodes["higher_in"].ne("").any():
        leniency = "Its directions rest on uncorrected p-values, so some may not pass at q ≤ 0.05."
        finding = replace(finding, answer=f"{finding.answer} {leniency}")
    return _supporting(finding, "The network's component", finding.answer, finding.lead)


def _supporting(finding: Finding, folded_title: str, text: str, shown: Sequence[Block]) -> Finding:
    """With only `text` and `shown` in its section, and all the rest in one folded part."""
    folded: list[Block] = [] if text == finding.answer else [Text(finding.answer)]
    folded += [Stats(finding.stats), *([] if shown else finding.lead)]
    folded += [block for part in (*finding.sections, *finding.details) for block in part.blocks]
    details = [Section(folded_title, folded)]
    return replace(
        finding, answer="", stats=(), lead=[Text(text), *shown], sections=(), details=details
    )
