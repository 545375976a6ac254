"""Every page is a list of findings, laid out in one order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from q2_patterns.report.blocks import Answer, Block, Details, Section, Stat, Stats, Table, Text
from q2_patterns.report.design import cautions, design_blocks
from q2_patterns.report.methods import methods_blocks
from q2_patterns.report.page import write_page
from q2_patterns.report.run import decision_blocks, record_blocks
from q2_patterns.study import Record


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What one result has to say. It words a verdict that the analysis stored, and decides none."""

    answer: str
    record: Record | None = None
    # Where `record` stands for several studies and has no classes: one that has those to draw in.
    classes: Record | None = None
    stats: Sequence[Stat] = ()
    # Those of the answer and the tiles that no table holds, by what they are. A None is skipped.
    numbers: Mapping[str, float | None] = field(default_factory=dict)
    # The main figure. A page's first finding has it right under the answer.
    lead: Sequence[Block] = ()
    sections: Sequence[Section] = ()
    # For "How far to trust it", beyond what the record says of the design.
    trust: Sequence[Block] = ()
    # Folded away: rankings, null histograms and the like.
    details: Sequence[Section] = ()
    # Whole sentences that cite the plugin's bibliography as [@key] or [@one; @other]. They
    # are one paragraph under `title`, or several by title, so that an author can take only some.
    methods: str | Mapping[str, str] = ""
    # Heads `stats` and `lead` where another finding comes first.
    title: str = ""

    @property
    def method_paragraphs(self) -> list[tuple[str, str]]:
        if isinstance(self.methods, str):
            return [(self.title, self.methods)]
        return list(self.methods.items())


def write_report(
    output_dir: str, title: str, *findings: Finding, plugin: str, taxonomy: pd.Series | None = None
) -> None:
    """Writes a visualizer's page.

    Parameters
    ----------
    output_dir, title
        Of the page.
    *findings
        The first leads. The others add their answers to it, and then their sections.
    plugin
        The one whose bibliography the methods cite.
    taxonomy
        Lineages by feature id. Every table of features gains them, for Find and its download.
    """
    records = (finding.classes or finding.record for finding in findings)
    with_classes = next((record for record in records if record and record.class_sizes), Record())
    write_page(output_dir, title, sections_of(findings, plugin), with_classes, taxonomy)


def sections_of(findings: Sequence[Finding], plugin: str) -> list[Section]:
    """Lays findings out in the one order of every page.

    Parameters
    ----------
    findings, plugin
        As for `write_report`.

    Returns
    -------
    list of Section
        Only those that hold something.
    """
    first, *others = findings
    records = [finding.record for finding in findings if finding.record is not None]
    opening = [
        Answer(first.answer),
        *(Text(finding.answer) for finding in others if finding.answer),
        *cautions(*records),
        *_headline(first),
    ]
    sections = [Section("Answer", opening), *first.sections]
    for finding in others:
        sections += [Section(finding.title, _headline(finding)), *finding.sections]
    trust = [*design_blocks(*records), *(block for f in findings for block in f.trust)]
    details = [Details(part.title, part.blocks) for f in findings for part in f.details]
    details += _further_numbers(findings)
    if records:
        details.append(Details("What went in", record_blocks(*records)))
    paragraphs = [paragraph for finding in findings for paragraph in finding.method_paragraphs]
    sections += [
        Section("How far to trust it", trust),
        Section("How your data were read", decision_blocks(*records)),
        Section("Details", details),
        Section("Methods", methods_blocks(paragraphs, records, plugin)),
    ]
    return [section for section in sections if section.blocks]


def _further_numbers(findings: Sequence[Finding]) -> list[Details]:
    rows = [row for finding in findings for row in finding.numbers.items() if row[1] is not None]
    table = Table(
        name="further-numbers",
        title="Numbers that the text gives rounded",
        data=pd.DataFrame(rows, columns=["what", "value"]),
        meanings={"what": "What the number is.", "value": "Its value; a share is from 0 to 1."},
    )
    return [Details("Further numbers", [table])] if rows else []


def _headline(finding: Finding) -> list[Block]:
    return [*([Stats(finding.stats)] if finding.stats else []), *finding.lead]
