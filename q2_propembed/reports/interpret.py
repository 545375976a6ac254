"""The page of `interpret`: every finding that its inputs allowed, the lesser ones folded away."""

from collections.abc import Sequence
from dataclasses import replace

from q2_patterns.report import Block, Card, Caution, Details, Finding, Section, Stats, Text
from q2_patterns.report.design import cautions, design_blocks, design_methods
from q2_patterns.report.run import record_blocks
from q2_patterns.study import Record


def interpretation(
    findings: Sequence[Finding], embedding: Finding, cards: Section
) -> list[Finding]:
    """The first of `findings` leads, with the cards. The embedding itself comes last."""
    if not findings:
        return [with_cards(embedding, cards)]
    first, *others = findings
    methods = {"The embedding": _methods_of(embedding), first.title: _methods_of(first)}
    return [
        with_cards(replace(first, methods=methods), cards),
        *map(_folded, others),
        _folded(replace(embedding, answer="", stats=(), methods="")),
    ]


def with_cards(finding: Finding, cards: Section) -> Finding:
    return replace(finding, sections=[cards, *finding.sections])


def in_passing(finding: Finding) -> Finding:
    """With its answer beside its tables, rather than at the top of the page."""
    return replace(finding, answer="", lead=[Text(finding.answer), *finding.lead])


def of_cohort(finding: Finding, cohort: str) -> Finding:
    """One cohort among several, whose samples and cautions must not pass for another's."""
    assert finding.record is not None
    warnings = [block.text for block in cautions(finding.record) if isinstance(block, Caution)]
    trust = [*design_blocks(finding.record), *finding.trust]
    own = _methods_of(finding)
    methods = f"In {cohort}, {own[0].lower()}{own[1:]}"
    return replace(
        finding,
        title=f"{finding.title} in {cohort}",
        answer=f"{cohort}: {finding.answer}",
        record=Record(cautions=tuple(f"{cohort}: {warning}" for warning in warnings)),
        trust=[Card(cohort, trust)],
        methods=f"{methods} {design_methods(finding.record)}".strip(),
        details=[
            *finding.details,
            Section(f"What went in for {cohort}", record_blocks(finding.record)),
        ],
    )


def _methods_of(finding: Finding) -> str:
    return " ".join(paragraph for _, paragraph in finding.method_paragraphs)


def _folded(finding: Finding) -> Finding:
    """Its answer stays at the top of the page, and all else goes into one folded part."""
    blocks: list[Block] = [Stats(finding.stats)] if finding.stats else []
    blocks += [*finding.lead, *(block for section in finding.sections for block in section.blocks)]
    blocks += [Details(part.title, part.blocks) for part in finding.details]
    return replace(
        finding, stats=(), lead=(), sections=(), details=[Section(finding.title, blocks)]
    )
