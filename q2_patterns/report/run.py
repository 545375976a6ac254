"""What went into a run."""

from collections.abc import Sequence

import pandas as pd
from qiime2.plugin import Citations

from q2_patterns.report import text
from q2_patterns.report.blocks import Block, Download, Facts, Section, Text
from q2_patterns.report.design import cautions, depth_figures  # noqa: F401
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import Record


def record_section(*records: Record, title: str = "What went in") -> Section:  # GOING
    return Section(title, record_blocks(*records))


def record_blocks(*records: Record) -> list[Block]:
    """One list for the steps of a run. Where steps differ, it gives each of their values."""
    facts: dict[str, list[str]] = {}
    for record in records:
        for name, value in _facts(record).items():
            facts.setdefault(name, []).append(value)
    blocks: list[Block] = [Facts({k: " | ".join(dict.fromkeys(v)) for k, v in facts.items()})]
    left_out = dict.fromkeys(group for record in records for group in record.left_out)
    if left_out:
        rows = [(name, group.noun, group.reason) for group in left_out for name in group.ids]
        table = pd.DataFrame(rows, columns=["id", "kind", "reason"])
        blocks.append(Download("left-out.tsv", "Everything that was left out (TSV)", table))
    return blocks


def methods_section(paragraph: str, package: str, citations: Sequence[str]) -> Section:
    """A paragraph to adapt for a paper, and the entries of the plugin's bibliography it cites."""
    bibliography = Citations.load("citations.bib", package=package)
    references = []
    for key in citations:
        entry = {name: value.strip("{}") for name, value in bibliography[key].fields.items()}
        authors = [author.split(",")[0] for author in entry["author"].split(" and ")]
        names = " & ".join(authors) if len(authors) <= 2 else f"{authors[0]} et al."
        source = entry.get("journal") or entry["booktitle"]
        reference = f"{names} ({entry['year']}). {entry['title']}. {source}. doi:{entry['doi']}"
        references.append(Text(reference))
    return Section("Methods", [Text(paragraph), *references])


def _facts(record: Record) -> dict[str, str]:
    facts = {}
    if record.n_samples is not None:
        facts["Samples"] = f"{record.n_samples:,}"
    if record.n_features is not None:
        facts["Features"] = f"{record.n_features:,}"
    if record.class_sizes:
        sizes = ", ".join(f"{name} ({size:,})" for name, size in record.class_sizes.items())
        facts["Classes"] = f"{record.column}: {sizes}"
    elif record.column:
        facts["Outcome"] = record.column
    if record.n_subjects is not None:
        source = record.subject_column or "Found in the table"
        facts["Subjects"] = f"{source}: {counted(record.n_subjects, 'subject')}"
    elif record.column:
        facts["Subjects"] = "None given: every sample was taken as independent."
    if record.depth and record.depth.varies:
        facts["Read depth alone"] = (
            f"AUROC {text.score(record.depth.auroc)}, {depth_figures(record)}"
        )
    if record.confounders:
        facts["Confounders"] = ", ".join(table.column for table in record.confounders)
    if record.validation:
        facts["Validation"] = record.validation
    for group in record.left_out:
        facts[f"Left out: {group.noun}s {group.reason}"] = (
            f"{len(group.ids):,}: {some_of(group.ids)}"
        )
    return facts | {name[0].upper() + name[1:]: value for name, value in record.settings.items()}
