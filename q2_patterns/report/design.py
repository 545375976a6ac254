"""What every page says about the design of its study: subjects, read depth and confounders."""

from collections.abc import Sequence
from dataclasses import dataclass

from q2_patterns.data.decisions import about_column
from q2_patterns.design.significance import HINT, SIGNIFICANT
from q2_patterns.report import text
from q2_patterns.report.blocks import Block, Caution, Details, Row, Table, Text
from q2_patterns.report.colors import class_order
from q2_patterns.runtime.messages import counted, listed
from q2_patterns.study import Record
from q2_patterns.study.confounders import CrossTable
from q2_patterns.study.depth_rule import DETECTION_LIMIT, READ_DEPTH

# From this least possible p-value, a few near ties with the true labels are enough to pass 0.05.
WEAK_DESIGN = 0.01
DESCRIPTIVE = (
    "These results are descriptive. The groups were themselves made from a feature table, and are "
    "bound to differ in that table, so small p-values and high scores do not show that they are "
    "real. They show only which features set the groups apart."
)


@dataclass(frozen=True)
class _Studies:
    """What a record notes of studies that were kept apart, and are not among its confounders."""

    study_column: str | None = None


def cannot_tell(record: Record) -> str:
    """The sentence that stands in for 'no difference' when `record.can_tell` is false.

    Parameters
    ----------
    record
        Of the run.

    Returns
    -------
    str
    """
    unit = "samples" if record.n_subjects is None else "subjects"
    return (
        f"This design {'can hardly' if record.can_tell else 'cannot'} tell whether that is more "
        f"than chance: with so few {unit} to compare, even a perfect difference would give "
        f"{text.p_value(record.least_p)}."
    )


def hardly_tells(record: Record) -> bool:
    """Whether finding nothing says more of the design than of the samples: use `cannot_tell`.

    Parameters
    ----------
    record
        Of the run.

    Returns
    -------
    bool
    """
    return record.least_p >= WEAK_DESIGN


def allowing_for(record: Record) -> str:
    """', allowing for age and site', or nothing, to end a clause with.

    Parameters
    ----------
    record
        Of the run.

    Returns
    -------
    str
    """
    names = [table.column for table in record.confounders]
    return f", allowing for {listed(names)}" if names else ""


def direction_heading(record: Record) -> str:
    """What `higher_in` is called on a page. Of three or more classes it names the highest.

    Parameters
    ----------
    record
        Of the run.

    Returns
    -------
    str
    """
    return "highest in" if len(record.class_sizes) > 2 else "higher in"


def cautions(*records: Record) -> list[Block]:
    """What a reader must see right under the answer.

    Parameters
    ----------
    *records
        Of the steps that the page shows.

    Returns
    -------
    list of Block
    """
    messages = []
    for record in records:
        if record.descriptive:
            messages.append(DESCRIPTIVE)
        if record.depth and record.depth.confounded:
            messages.append(
                f"Read depth alone follows {record.column} ({depth_figures(record)}), and was not "
                "matched. Deeper samples detect more features, so part of any result here may be "
                "depth rather than biology. Set `depth` to 'match', with a normalisation such as "
                "'relative', to find out."
            )
        if record.n_repeats:
            messages.append(
                f"The {counted(record.n_samples or 0, 'sample')} seem to come from only "
                f"{counted(record.n_subjects or 0, 'subject')}, so samples that look alike were "
                "kept together. Give the real subjects as `subjects`, or set `independent_samples` "
                "if no two samples share one."
            )
        if record.n_copies:
            messages.append(
                f"{counted(record.n_copies, 'sample is a copy', 'samples are copies')} of others. "
                "Copies were taken as one subject."
            )
        messages += record.cautions
        dropped = [group for group in record.left_out if group.noun == "sample"]
        if dropped:
            reasons = (f"{counted(len(group.ids), 'sample')} {group.reason}" for group in dropped)
            messages.append(f"Left out: {'; '.join(reasons)}.")
    return [Caution(message) for message in dict.fromkeys(messages)]


def design_blocks(*records: Record) -> list[Block]:
    """What was done about subjects, read depth and confounders, in all the steps of a page.

    Parameters
    ----------
    *records
        Of the steps that the page shows.

    Returns
    -------
    list of Block
        Empty if no step had an outcome or confounders.
    """
    compared = _comparing(records)
    if not compared:
        return []
    sentences = _subjects(compared[0]), _depth_in_steps(compared), _confounders(compared)
    blocks: list[Block] = [Text(" ".join(filter(None, sentences)))]
    record = max(compared, key=lambda record: len(record.confounders))
    # A model's record has the confounders' names alone.
    if record.column and any(table.counts for table in record.confounders):
        tables = [_cross_table(table, record.column) for table in record.confounders]
        blocks.append(Details(f"How {record.column} lies across the confounders", [Row(tables)]))
    return blocks


def design_methods(*records: Record) -> str:
    """The paragraph of methods on the design, from what the steps recorded and nothing else.

    Parameters
    ----------
    *records
        Of the steps that the page shows.

    Returns
    -------
    str
    """
    sentences = [decision.method for record in records for decision in record.decisions]
    for record in records:
        # Artifacts of 0.2.0 and before hold no decisions, and were thinned in this way.
        if not record.decisions and record.depth and record.depth.kept is not None:
            sentences.append(
                f"To remove any association of sequencing depth with {record.column}, samples were "
                "subsampled without replacement to the lowest depth of any group at their own "
                f"quantile, which kept {text.percent(record.depth.kept)} of the reads."
            )
    if record_of_repeats := next(filter(_has_repeats, records), None):
        sentences.append(_subjects_method(record_of_repeats))
    by_all, by_some = _allowed_for(_comparing(records))
    readings = {d.about: d.reading for record in records for d in record.decisions}
    for names, which in ((by_all, "The analysis"), (by_some, "Some of the analyses")):
        described = [_with_reading(name, readings.get(about_column(name))) for name in names]
        if described:
            sentences.append(f"{which} allowed for {listed(described)}.")
    return " ".join(filter(None, dict.fromkeys(sentences)))


def _comparing(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if record.column or record.confounders]


def _has_repeats(record: Record) -> bool:
    return record.n_subjects is not None and record.n_subjects != record.n_samples


def _subjects_method(record: Record) -> str:
    found = "" if record.subject_column else ", inferred from the likeness of their samples,"
    subjects = counted(record.n_subjects or 0, "subject")
    return f"The {subjects}{found} were taken as the independent units, and not their samples."


def _allowed_for(records: Sequence[Record]) -> tuple[list[str], list[str]]:
    """The columns that every step allowed for, and those that only some did.

    Read depth is not among them, since it has sentences of its own.
    """
    of_each = [
        [table.column for table in record.confounders if table.column not in _added(record)]
        for record in records
    ]
    names = dict.fromkeys(name for own in of_each for name in own)
    by_all = [name for name in names if all(name in own for own in of_each)]
    return by_all, [name for name in names if name not in by_all]


def _added(record: Record) -> tuple[str, ...]:
    is_added = any(decision.topic == "depth" for decision in record.decisions)
    return (READ_DEPTH, DETECTION_LIMIT) if is_added else ()


def _with_reading(name: str, reading: str | None) -> str:
    return name if reading is None else f"{name} (as {reading})"


def depth_figures(record: Record) -> str:
    """The evidence on read depth, as in 'p = 0.02; median reads: 900 for ill, 1,400 for well'.

    Parameters
    ----------
    record
        It must have a check of depth.

    Returns
    -------
    str
    """
    assert record.depth is not None
    # The groups of a number are its ranges, which mean nothing without its name.
    of = "for" if record.class_sizes else f"at {record.column}"
    by_group = record.depth.medians
    names = [name for name in dict.fromkeys([*class_order(record), *by_group]) if name in by_group]
    medians = ", ".join(f"{text.number(by_group[name])} {of} {name}" for name in names)
    p_value = text.p_value(record.depth.p_value)
    if record.depth.spread_p_value <= HINT:
        p_value += f" for its level, and {text.p_value(record.depth.spread_p_value)} for its spread"
    return f"{p_value}; median reads: {medians}" if medians else p_value


def _subjects(record: Record) -> str:
    if record.n_subjects is None:
        return (
            "No subjects were given, so every sample was taken as independent. If several come "
            "from one subject or cage, give `subjects`."
        )
    source = f"column {record.subject_column}" if record.subject_column else "found in the table"
    if not _has_repeats(record):
        return f"Each sample comes from a different subject ({source})."
    return (
        f"The samples come from {counted(record.n_subjects, 'subject')} ({source}), and those of "
        "one subject were never taken as independent."
    )


def _depth_in_steps(records: Sequence[Record]) -> str:
    """One step may thin the reads where another need not."""
    if matched := [record for record in records if record.depth and record.depth.kept is not None]:
        return _depth(matched[0])
    if any(decision.topic == "thinning" for record in records for decision in record.decisions):
        steps = "Only some steps thinned the reads, and the next section says why."
        return f"{_depth(records[0])} {steps}".strip()
    return _depth(records[0])


def _depth(record: Record) -> str:
    depth = record.depth
    if depth is None or depth.confounded:
        return ""
    if not depth.varies:
        if depth.of_reads:
            return "The table shows no differences in read depth."
        return "The table shows no read depth, so none could be checked."
    judged = "" if depth.of_reads else ", as judged by each sample's smallest proportion,"
    if depth.allowed_for:
        return (
            f"The table was not thinned, so its read depth ({depth_figures(record)}){judged} was "
            "allowed for as a confounder."
        )
    if depth.kept is None:
        evidence = text.p_value(depth.p_value)
        return f"Read depth{judged} does not clearly follow {record.column} ({evidence})."
    follows = "followed" if depth.least_p_value <= SIGNIFICANT else "may have followed"
    what = "Read depth" if depth.p_value <= HINT else "The spread of read depth"
    return (
        f"{what} {follows} {record.column} ({depth_figures(record)}), so deeper samples were "
        f"thinned to match, which kept {text.percent(depth.kept)} of the reads."
    )


def _confounders(records: Sequence[Record]) -> str:
    by_all, by_some = _allowed_for(records)
    if not by_all and not by_some:
        has_studies = any(record.typed(_Studies).study_column for record in records)
        but = " but the studies" if has_studies else ""
        other = "other " if any(record.confounders for record in records) else ""
        return (
            f"No {other}confounders{but} were given, so age, a batch or the like could lie behind "
            "a result."
        )
    sentences = [f"The results allow for {listed(by_all)}."] if by_all else []
    if by_some:
        sentences.append(f"Only some of the results on this page allow for {listed(by_some)}.")
    return " ".join([*sentences, "Something that was not given could still lie behind them."])


def _cross_table(table: CrossTable, outcome: str) -> Table:
    unit = " A limit of 1,000 stands for a smallest proportion of 1 in 1,000."
    return Table(
        name="confounder",
        title=f"Samples by {outcome} and {'quartile of ' * table.numeric}{table.column}",
        caption="Only rows that hold a mix can be compared."
        + unit * (table.column == DETECTION_LIMIT),
        data=table.frame,
        class_columns=[""],
        meanings={"*": "The confounder's level, and then the samples in each group."},
    )
