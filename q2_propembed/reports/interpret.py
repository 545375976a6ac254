"""The page of `interpret`: every finding that its inputs allowed, the lesser ones folded away."""

from collections.abc import Sequence
from dataclasses import replace

from q2_patterns.report import Block, Card, Caution, Details, Finding, Section, Stats, Text
from q2_patterns.report.blocks import retitled
from q2_patterns.report.design import cautions, design_blocks, design_methods
from q2_patterns.report.run import record_blocks
from q2_patterns.study import Record
from q2_propembed.reports.drivers import WHAT_THEY_ARE


def interpretation(
    findings: Sequence[Finding], embedding: Finding, cards: Section
) -> list[Finding]:
    """The first of `findings` leads, with the cards. The embedding itself comes last."""
    if not findings:
        return [with_cards(embedding, cards)]
    first, *others = findings
    methods = dict([*embedding.method_paragraphs, *first.method_paragraphs])
    assert embedding.record is not None
    # Its samples are not those of the study, so the two are not listed as one.
    went_in = Section("What went into the embedding", record_blocks(embedding.record))
    in_brief = Finding(
        title=embedding.title,
        answer="",
        record=Record(cautions=embedding.record.cautions),
        lead=embedding.lead,
        details=[*embedding.details, went_in],
    )
    return [with_cards(replace(first, methods=methods), cards), *map(_folded, [*others, in_brief])]


def with_cards(finding: Finding, cards: Section) -> Finding:
    return replace(finding, sections=[cards, *finding.sections])


def in_passing(finding: Finding) -> Finding:
    """With its answer beside its tables, rather than at the top of the page."""
    return replace(finding, answer="", lead=[Text(finding.answer), *finding.lead])


def of_cohort(finding: Finding, cohort: str) -> Finding:
    """One cohort among several, whose samples and cautions must not pass for another's."""
    record = finding.record
    assert record is not None
    own = " ".join(paragraph for _, paragraph in finding.method_paragraphs)
    ending = f" ({cohort})"
    went_in = Section(f"What went in for {cohort}", record_blocks(record))
    details = [replace(part, title=part.title + ending) for part in finding.details]
    return replace(
        finding,
        title=f"{finding.title} in {cohort}",
        answer=f"{cohort}: {finding.answer.replace(WHAT_THEY_ARE, '')}",
        record=_named_for(cohort, record),
        classes=record,
        lead=retitled(finding.lead, ending),
        sections=retitled(finding.sections, ending),
        trust=[Card(cohort, retitled([*design_blocks(record), *finding.trust], ending))],
        methods=f"In {cohort}, {own[0].lower()}{own[1:]} {design_methods(record)}".strip(),
        numbers={f"{cohort}: {what}": value for what, value in finding.numbers.items()},
        details=[*retitled(details, ending), went_in],
    )


def beside_its_cohorts(agreement: Finding) -> Finding:
    """Without its record, which only repeats what their own findings say."""
    return replace(agreement, record=None)


def _named_for(cohort: str, record: Record) -> Record:
    """Only its cautions and readings. Their methods are in the cohort's own paragraph."""
    warnings = (block.text for block in cautions(record) if isinstance(block, Caution))
    return Record(
        cautions=tuple(f"{cohort}: {warning}" for warning in warnings),
        decisions=tuple(
            replace(decision, about=f"{cohort}: {decision.about}", method="")
            for decision in record.decisions
        ),
    )


def _folded(finding: Finding) -> Finding:
    """Its answer stays at the top of the page, and all else goes into one folded part."""
    blocks: list[Block] = [Stats(finding.stats)] if finding.stats else []
    blocks += [*finding.lead, *(block for section in finding.sections for block in section.blocks)]
    blocks += [Details(part.title, part.blocks) for part in finding.details]
    return replace(
        finding, stats=(), lead=(), sections=(), details=[Section(finding.title, blocks)]
    )
