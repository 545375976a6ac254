"""The `explore` command that a screen leads to, and the files that it reads."""

import shlex

from q2_nonlinear.analyses.screen import ColumnScreen, NextStep
from q2_patterns.report import Block, Caution, Command, Download, Text
from q2_patterns.report.escaping import metadata_tsv
from q2_patterns.runtime.messages import listed

TABLE, METADATA = "table.qza", "metadata.tsv"
SUBJECTS, CONFOUNDERS = "subjects.tsv", "confounders.tsv"


def explore_command(step: NextStep) -> str:
    lines = [
        f"qiime nonlinear explore --i-table {TABLE}",
        _column("metadata", METADATA, step.outcome),
    ]
    if step.subjects.size:
        lines.append(_column("subjects", SUBJECTS, step.subjects.columns[0]))
    elif step.subject_column:
        lines.append(_column("subjects", METADATA, step.subject_column))
    if step.confounders.size:
        lines.append(f"--m-confounders-file {CONFOUNDERS}")
    lines += [
        f"--p-{name.replace('_', '-')} {value}".strip() for name, value in step.options.items()
    ]
    return " \\\n  ".join([*lines, "--output-dir explored"])


def _column(parameter: str, file: str, name: str) -> str:
    return f"--m-{parameter}-file {file} --m-{parameter}-column {shlex.quote(name)}"


def command_blocks(screen: ColumnScreen, outcome_given: bool) -> list[Block]:
    step = screen.next_step
    if step is None:
        return [Text("Run the screen again with `outcome`, for the command that asks about it.")]
    files = {
        name: metadata_tsv(table.where(table != ""))
        for name, table in ((SUBJECTS, step.subjects), (CONFOUNDERS, step.confounders))
        if table.size
    }
    sentences = [f"Put your own files' names in place of {TABLE} and {METADATA}."]
    if files:
        sentences.append(f"Save {listed(files)} beside them.")
    if not outcome_given:
        sentences.append(
            f"No `outcome` was given, so this asks about {step.outcome}, the clearest column. To "
            "have the confounders of your own question found, run the screen again with `outcome`."
        )
    if "missing_samples" in step.options:
        sentences.append("Samples that lack reads or one of these columns will be left out.")
    blocks: list[Block] = [Text(" ".join(sentences)), Command(explore_command(step))]
    blocks += [Download(name, f"Save {name}", content) for name, content in files.items()]
    if step.confounders.size:
        blocks.append(
            Text(
                f"{CONFOUNDERS} holds only {listed(step.confounders.columns)}. Delete any column "
                "that is a consequence of the outcome, and that line of the command if none is "
                "left. QIIME 2 copies a file that it is given into the provenance of every result, "
                "so the fewer columns the better."
            )
        )
    if step.obstacle:
        blocks.append(Caution(f"As it stands, `explore` will stop. {step.obstacle}"))
    return blocks
