"""What every page says about the design of its study: subjects, read depth and confounders."""

from q2_patterns.design.significance import HINT, SIGNIFICANT
from q2_patterns.report import text
from q2_patterns.report.blocks import Block, Caution, Details, Row, Table, Text
from q2_patterns.runtime.messages import counted, listed
from q2_patterns.study import Record
from q2_patterns.study.confounders import CrossTable

# From this least possible p-value, a few near ties with the true labels are enough to pass 0.05.
WEAK_DESIGN = 0.01
DESCRIPTIVE = (
    "These results are descriptive. The groups were themselves made from a feature table, and are "
    "bound to differ in that table, so small p-values and high scores do not show that they are "
    "real. They show only which features set the groups apart."
)


def cannot_tell(record: Record) -> str:
    """The sentence that stands in for 'no difference' when `record.can_tell` is false."""
    unit = "samples" if record.n_subjects is None else "subjects"
    return (
        f"This design {'can hardly' if record.can_tell else 'cannot'} tell whether that is more "
        f"than chance: with so few {unit} to compare, even a perfect difference would give "
        f"{text.p_value(record.least_p)}."
    )


def hardly_tells(record: Record) -> bool:
    """Whether finding nothing says more of the design than of the samples: use `cannot_tell`."""
    return record.least_p >= WEAK_DESIGN


def allowing_for(record: Record) -> str:
    """', allowing for age and site', or nothing, to end a clause with."""
    names = [table.column for table in record.confounders]
    return f", allowing for {listed(names)}" if names else ""


def cautions(*records: Record) -> list[Block]:
    """What a reader must see right under the answer."""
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
    """Of the first record that has an outcome or confounders."""
    record = next((r for r in records if r.column or r.confounders), None)
    if record is None:
        return []
    sentences = _subjects(record), _depth(record), _confounders(record)
    blocks: list[Block] = [Text(" ".join(filter(None, sentences)))]
    # A model's record has the confounders' names alone.
    if record.column and any(table.counts for table in record.confounders):
        tables = [_cross_table(table, record.column) for table in record.confounders]
        blocks.append(Details(f"How {record.column} lies across the confounders", [Row(tables)]))
    return blocks


def design_methods(record: Record) -> str:
    sentences = [decision.method for decision in record.decisions if decision.method]
    if record.n_subjects is not None and record.n_subjects != record.n_samples:
        found = "" if record.subject_column else ", inferred from the likeness of their samples,"
        sentences.append(
            f"Every permutation and split treated the {counted(record.n_subjects, 'subject')}"
            f"{found} as the independent units."
        )
    # Artifacts of 0.2.0 and before hold no decisions, and were thinned in this way.
    if not record.decisions and record.depth and record.depth.kept is not None:
        sentences.append(
            f"To remove any association of sequencing depth with {record.column}, samples were "
            "subsampled without replacement to the lowest depth of any group at their own "
            f"quantile, which kept {text.percent(record.depth.kept)} of the reads."
        )
    if record.confounders:
        names = listed(table.column for table in record.confounders)
        sentences.append(f"Samples were compared within strata of {names}.")
    return " ".join(sentences)


def depth_figures(record: Record) -> str:
    assert record.depth is not None
    medians = ", ".join(f"{name} {text.number(m)}" for name, m in record.depth.medians.items())
    p_value = text.p_value(record.depth.p_value)
    if record.depth.spread_p_value < min(record.depth.p_value, HINT):
        p_value += f", and {text.p_value(record.depth.spread_p_value)} for its spread"
    return f"{p_value}; median reads: {medians}" if medians else p_value


def _subjects(record: Record) -> str:
    if record.n_subjects is None:
        return (
            "No subjects were given, so every sample was taken as independent. If several come "
            "from one subject or cage, give `subjects`."
        )
    source = record.subject_column or "found in the table"
    return (
        f"The samples come from {counted(record.n_subjects, 'subject')} ({source}), and those of "
        "one subject were never taken as independent."
    )


def _depth(record: Record) -> str:
    depth = record.depth
    if depth is None or depth.confounded:
        return ""
    if not depth.varies:
        return "The table shows no differences in read depth, so none could be checked."
    if depth.allowed_for:
        return (
            f"The table was not thinned, so its read depth ({depth_figures(record)}) was allowed "
            "for as a confounder."
        )
    if depth.kept is None:
        return (
            f"Read depth does not clearly follow {record.column} ({text.p_value(depth.p_value)})."
        )
    follows = "followed" if depth.least_p_value <= SIGNIFICANT else "may have followed"
    return (
        f"Read depth {follows} {record.column} ({depth_figures(record)}), so deeper samples were "
        f"thinned to match, which kept {text.percent(depth.kept)} of the reads."
    )


def _confounders(record: Record) -> str:
    if not record.confounders:
        return "No confounders were given, so a batch, a site or age could lie behind any result."
    names = listed([table.column for table in record.confounders])
    return f"Samples were compared only with others that are alike in {names}."


def _cross_table(table: CrossTable, outcome: str) -> Table:
    return Table(
        name="confounder",
        title=table.column + (", by quartile" if table.numeric else ""),
        caption=f"Samples, by {outcome}. Rows that hold a mix say the most.",
        data=table.frame,
        meanings={"*": "The confounder's level, and then the samples in each group."},
    )
