"""What every page says about its run: the cautions, what went in, and the methods."""

from collections.abc import Sequence

import pandas as pd
from qiime2.plugin import Citations

from q2_patterns.report import text
from q2_patterns.report.blocks import Block, Caution, Download, Facts, Section, Text
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import Record


def cautions(*records: Record) -> list[Block]:
    """What a reader must see right under the answer."""
    messages = []
    for record in records:
        if record.depth and record.depth.confounded:
            messages.append(
                f"Read depth alone tells the classes apart ({_depth(record)}). Deeper samples "
                "detect more features even after normalising, so part of any result here may be "
                "depth rather than biology. Rarefy the table and run this again to find out."
            )
        messages += record.cautions
        dropped = [group for group in record.left_out if group.noun == "sample"]
        if dropped:
            reasons = (f"{counted(len(group.ids), 'sample')} {group.reason}" for group in dropped)
            messages.append(f"Left out: {'; '.join(reasons)}.")
    return [Caution(message) for message in dict.fromkeys(messages)]


def record_section(*records: Record, title: str = "What went in") -> Section:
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
    return Section(title, blocks)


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
        facts["Subjects"] = f"{record.subject_column}: {counted(record.n_subjects, 'subject')}"
    elif record.column:
        facts["Subjects"] = "None given: every sample was taken as independent."
    if record.depth:
        facts["Read depth alone"] = _depth(record)
    if record.validation:
        facts["Validation"] = record.validation
    for group in record.left_out:
        facts[f"Left out: {group.noun}s {group.reason}"] = (
            f"{len(group.ids):,}: {some_of(group.ids)}"
        )
    return facts | {name[0].upper() + name[1:]: value for name, value in record.settings.items()}


def _depth(record: Record) -> str:
    assert record.depth is not None
    if not record.depth.varies:
        return (
            "The table holds proportions or equal totals, so it cannot show a difference in depth."
        )
    medians = ", ".join(f"{name} {text.number(m)}" for name, m in record.depth.medians.items())
    pair = " for the best pair of classes" if len(record.depth.medians) > 2 else ""
    return (
        f"AUROC {text.score(record.depth.auroc)}{pair}, {text.p_value(record.depth.p_value)}; "
        f"median totals: {medians}"
    )
