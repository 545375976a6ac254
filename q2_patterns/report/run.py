"""What went into a run."""

import pandas as pd

from q2_patterns.report.blocks import Block, Details, Download, Facts, Readings
from q2_patterns.report.colors import class_order
from q2_patterns.report.design import depth_figures
from q2_patterns.report.naming import some_features
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import LeftOut, Record
from q2_patterns.study.sharing import WITHHELD

# The design's own columns come first, and are seldom more than this.
MOST_COLUMNS_SHOWN = 5


def record_blocks(*records: Record) -> list[Block]:
    """One list for the steps of a run. Where steps differ, it gives each of their values.

    Parameters
    ----------
    *records
        Of the steps that the page shows.

    Returns
    -------
    list of Block
    """
    facts: dict[str, list[str]] = {}
    for record in records:
        for name, value in _facts(record).items():
            facts.setdefault(name, []).append(value)
    blocks: list[Block] = [Facts({name: _together(values) for name, values in facts.items()})]
    left_out = dict.fromkeys(group for record in records for group in record.left_out)
    rows = [(name, group.noun, group.reason) for group in left_out for name in _known_ids(group)]
    if rows:
        table = pd.DataFrame(rows, columns=["id", "kind", "reason"])
        blocks.append(Download("left-out.tsv", "Everything that was left out (TSV)", table))
    return blocks


def decision_blocks(*records: Record) -> list[Block]:
    """What was guessed about the data, from what, and how to overrule it.

    Parameters
    ----------
    *records
        Of the steps that the page shows.

    Returns
    -------
    list of Block
    """
    decisions = dict.fromkeys(decision for record in records for decision in record.decisions)
    # Steps of one run may give one reading for different reasons; the first is enough.
    by_reading = {(d.about, d.reading): d for d in reversed(decisions)}
    told = [decision for decision in decisions if decision in by_reading.values()]
    folded = [decision for decision in told if decision.topic == "column"][MOST_COLUMNS_SHOWN:]
    shown = [decision for decision in told if decision not in folded]
    more = Details(counted(len(folded), "further column"), [Readings(folded)])
    return [*([Readings(shown)] if shown else []), *([more] if folded else [])]


def _together(values: list[str]) -> str:
    """A model's record holds the start of what its scores' record holds, which adds nothing."""
    distinct = dict.fromkeys(values)
    whole = [
        own
        for own in distinct
        if not any(other.startswith((f"{own};", f"{own}:")) for other in distinct)
    ]
    return (" " if whole[0].endswith(".") else " | ").join(whole)


def _known_ids(group: LeftOut) -> list[str]:
    """A stored model keeps only the number of the samples that were left out."""
    return [name for name in group.ids if name != WITHHELD]


def _count_and_examples(group: LeftOut) -> str:
    ids = _known_ids(group)
    is_of_features = group.noun in ("feature", "other feature", "node", "variable")
    examples = some_features(ids) if is_of_features else some_of(ids)
    return f"{len(group.ids):,}: {examples}" if ids else f"{len(group.ids):,}"


def _facts(record: Record) -> dict[str, str]:
    facts = {}
    if record.n_samples is not None:
        facts["Samples"] = f"{record.n_samples:,}"
    if record.n_features is not None:
        facts["Features"] = f"{record.n_features:,}"
    if record.class_sizes:
        sizes = ", ".join(f"{name} ({record.class_sizes[name]:,})" for name in class_order(record))
        facts["Classes"] = f"{record.column}: {sizes}"
    elif record.column:
        facts["Outcome"] = record.column
    if record.n_subjects is not None:
        source = record.subject_column or "Found in the table"
        facts["Subjects"] = f"{source}: {counted(record.n_subjects, 'subject')}"
    elif record.column:
        facts["Subjects"] = "None given: every sample was taken as independent."
    if record.depth and record.depth.varies:
        facts["Read depth against the outcome"] = depth_figures(record)
    if record.confounders:
        facts["Confounders"] = ", ".join(table.column for table in record.confounders)
    if record.validation:
        facts["Validation"] = record.validation
    for group in record.left_out:
        facts[f"Left out: {group.noun}s {group.reason}"] = _count_and_examples(group)
    return facts | {name[0].upper() + name[1:]: value for name, value in record.settings.items()}
