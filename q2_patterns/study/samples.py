"""Joins sample ids to their metadata."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from q2_patterns.data.columns import (
    read_colors,
    read_confounder,
    read_names,
    read_outcome,
    read_time,
    read_variable,
)
from q2_patterns.data.decisions import Decision, LeftOut
from q2_patterns.data.labels import (
    Labels,
    label_cautions,
    made_by_us,
    read_labels,
    require_classes,
)
from q2_patterns.data.reference import order_classes
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers, Outcome
from q2_patterns.runtime.fingerprint import fingerprint
from q2_patterns.runtime.messages import counted
from q2_patterns.study.confounders import (
    chosen_columns,
    cross_table,
    design_with,
    require_comparisons,
)
from q2_patterns.study.question import Question
from q2_patterns.study.record import Record
from q2_patterns.study.roster import Roster
from q2_patterns.study.sharing import unused_columns

if TYPE_CHECKING:
    from qiime2 import Metadata

Known = TypeVar("Known", bound="Samples")


@dataclass(frozen=True)
class Samples:
    """Samples sorted by id, and what is known of each."""

    sample_ids: np.ndarray
    record: Record
    labels: dict[str, Labels]
    design: Design
    variables: pd.DataFrame | None
    confounders: pd.DataFrame

    @property
    def classes(self) -> Labels:
        return self.labels["classes"]

    @property
    def studies(self) -> Labels | None:
        return self.labels.get("studies")

    @property
    def index(self) -> pd.Index:
        return pd.Index(self.sample_ids, name="id")

    def fold_count(self, asked: int | None, default: int, parameter: str = "folds") -> int:
        """The count that the user asked for, or as much of the default as the design allows.

        Parameters
        ----------
        asked, default
            The user's count, if any, and the action's own.
        parameter
            What an error calls the count.

        Returns
        -------
        int
        """
        most = self.design.most_folds
        wanted = asked or max(min(default, most), 2)
        if wanted <= most:
            return wanted
        unit = "subject" if "subjects" in self.labels else "sample"
        fix = f"Set `{parameter}` to at most {most}" if most > 1 else "No fold count works"
        if "classes" not in self.labels:
            raise ValueError(f"{counted(most, unit)} cannot fill {wanted} folds. {fix}.")
        smallest = self.classes.names[self.design.subjects_by_group.argmin()]
        raise ValueError(
            f"Class {smallest!r} of {self.classes.column!r} has {counted(most, unit)}, too few "
            f"for {wanted} folds. {fix}; otherwise merge that class with another or remove it "
            "with `qiime feature-table filter-samples`."
        )

    def describe_folds(self, n_folds: int, default: int) -> str:
        """As in 'in 5-fold cross-validation by subject'.

        Parameters
        ----------
        n_folds, default
            The count that was used, and the action's own.

        Returns
        -------
        str
        """
        unit = "subject" if "subjects" in self.labels else "sample"
        fewer = self.design.most_folds == n_folds < default
        reason = f" (there are too few {unit}s for {default} folds)" if fewer else ""
        return f"{n_folds}-fold cross-validation by {unit}{reason}"

    def with_subjects(self: Known, codes: np.ndarray) -> Known:
        """With subjects that were found in the table, each named after its first sample.

        Parameters
        ----------
        codes
            Each sample's subject, without gaps.

        Returns
        -------
        Samples
            Of the same class, with the design built again.
        """
        names = tuple(self.sample_ids[np.unique(codes, return_index=True)[1]])
        labels = self.labels | {"subjects": Labels(self.record.subject_column or "", names, codes)}
        outcome = self.design.outcome or self.design.size
        design = design_with(outcome, codes, self.design.studies, self.confounders)
        return replace(
            self, labels=labels, design=design, record=_described(self.record, design, True)
        )


def _described(record: Record, design: Design, subjects_known: bool) -> Record:
    return replace(
        record,
        n_subjects=design.n_subjects if subjects_known else None,
        least_p=0.0 if design.outcome is None else design.least_p,
    )


def open_samples(
    sample_ids: Iterable[str],
    question: Question,
    *,
    variables: "Metadata | None" = None,
    blank_variables: bool = False,
    only_colors: bool = False,
    smallest_class: int = 2,
    also_in: Mapping[str, Iterable[str]] | None = None,
    unusable: Mapping[str, Iterable[str]] | None = None,
    set_aside: Iterable[LeftOut] = (),
) -> Samples:
    """Joins samples to the columns of a question, and builds their design.

    Parameters
    ----------
    sample_ids
        The samples of a table or an ordination, in any order.
    question
        What is asked of them.
    variables, blank_variables
        Further metadata, and whether a sample may have blank cells in it.
    only_colors
        Whether the variables only colour a plot, so that none of them is refused.
    smallest_class
        The fewest samples that a class may have.
    also_in
        The ids of other inputs that must hold each sample, by a name such as "the table".
    unusable
        Ids to treat as missing, by a reason such as "with no reads".
    set_aside
        Samples to leave out, whatever `missing_samples` says.

    Returns
    -------
    Samples
        Those that have all that is asked for.
    """
    roster = Roster(sample_ids, question.missing_samples)
    roles = {
        "classes": question.metadata,
        "subjects": question.subjects,
        "studies": question.studies,
    }
    by_role = {
        role: roster.read(column.to_series(), keep_text=role != "classes")
        for role, column in roles.items()
        if column is not None
    }
    confounders, readings = _confounders_of(question)
    allowed = [roster.read(values) for values in confounders]
    frame = None if variables is None else variables.to_dataframe()
    if frame is not None:
        frame = pd.DataFrame({name: roster.read(frame[name]) for name in frame}, frame.index)
    given_design = fingerprint(
        *(values.reindex(roster.ids).to_numpy() for values in (*by_role.values(), *allowed))
    )

    for values in by_role.values():
        roster.keep_those_in("the metadata", values.index)
    for values in allowed:
        roster.keep_those_in("the confounders", values.index)
    if frame is not None:
        roster.keep_those_in("the variables", frame.index)
    for name, ids in (also_in or {}).items():
        roster.keep_those_in(name, ids)
    complete = [] if frame is None or blank_variables else [frame[name] for name in frame]
    for values in (*by_role.values(), *allowed, *complete):
        roster.leave_out_blanks(values)
    for reason, ids in (unusable or {}).items():
        roster.leave_out(reason, ids)
    for group in set_aside:
        roster.set_aside(group)

    samples = _read_design(
        roster.ids,
        question,
        {
            role: roster.take(values) if role == "classes" else values.loc[roster.ids]
            for role, values in by_role.items()
        },
        [(roster.take(values), readings.get(str(values.name))) for values in allowed],
        smallest_class,
    )
    record = replace(samples.record, left_out=tuple(roster.left_out), given_design=given_design)
    used = [*samples.confounders, *(column.name for column in roles.values() if column is not None)]
    unused = unused_columns("confounders", question.confounders, used)
    samples = replace(samples, record=record.noting(decisions=unused))
    if frame is None:
        return samples
    given = [roster.take(frame[name]) for name in frame]
    if only_colors:
        return replace(samples, variables=_frame(map(read_colors, given), roster.ids))
    return _with_variables(samples, given, question)


def _frame(columns: Iterable[pd.Series], ids: pd.Index) -> pd.DataFrame:
    return pd.DataFrame({values.name: values for values in columns}, index=ids)


def _is_time(values: pd.Series, question: Question) -> bool:
    return question.time is not None and values.name == question.time.name


def _with_variables(samples: Samples, given: list[pd.Series], question: Question) -> Samples:
    subjects = samples.design.subjects
    columns = [
        (read_time if _is_time(values, question) else read_variable)(values, subjects)
        for values in given
    ]
    told = samples.record.decisions
    # The time has been told of already, among the confounders.
    new = [c.decision for c in columns if not _is_time(c.values, question)]
    return replace(
        samples,
        record=replace(samples.record, decisions=tuple(dict.fromkeys([*told, *new]))),
        variables=_frame((column.values for column in columns), pd.Index(samples.sample_ids)),
    )


def _confounders_of(question: Question) -> tuple[list[pd.Series], dict[str, str | None]]:
    """The columns sorted by name, with the time among them, and the readings that were asked."""
    with_roles = question.metadata, question.subjects, question.studies, question.read_depths
    given = None if question.confounders is None else question.confounders.to_dataframe()
    taken = [column.name for column in with_roles if column is not None]
    readings = chosen_columns(given, question.confounder_columns, taken)
    by_name = {} if given is None else {name: given[name] for name in readings}
    if question.time is not None:
        by_name[question.time.name] = question.time.to_series()
        readings[question.time.name] = readings.get(question.time.name) or "time"
    return [by_name[name] for name in sorted(by_name)], readings


def _read_design(
    ids: pd.Index,
    question: Question,
    by_role: dict[str, pd.Series],
    allowed: list[tuple[pd.Series, str | None]],
    smallest_class: int,
) -> Samples:
    """From columns that hold these samples, without blanks."""
    outcome: Outcome | None = None
    decisions: list[Decision] = []
    names = {
        role: read_names(values, role) for role, values in by_role.items() if role != "classes"
    }
    labels = {role: read_labels(column.values) for role, column in names.items()}
    codes = {role: column.codes for role, column in labels.items()}
    if "classes" in by_role:
        outcome, classes, decisions = _read_outcome(
            by_role["classes"], question, codes.get("subjects"), smallest_class
        )
        labels = labels if classes is None else {"classes": classes} | labels
    decisions += [column.decision for column in names.values()]
    columns = [read_confounder(values, codes.get("subjects"), way) for values, way in allowed]
    confounders = _frame((column.values for column in columns), ids)
    design = design_with(
        outcome or ids.size, codes.get("subjects"), codes.get("studies"), confounders
    )
    if columns and question.metadata is not None:
        require_comparisons(design, confounders, question.metadata.name)
    record = Record(
        n_samples=ids.size,
        column=None if question.metadata is None else question.metadata.name,
        subject_column=None if question.subjects is None else question.subjects.name,
        cautions=tuple(caution for column in labels.values() for caution in label_cautions(column)),
        confounders=tuple(cross_table(values, design) for _, values in confounders.items()),
        decisions=(*decisions, *(column.decision for column in columns)),
    )
    if "classes" in labels:
        record = replace(
            record,
            class_sizes=labels["classes"].sizes,
            reference_class=design.class_names[design.classes.reference],
            descriptive=made_by_us(labels["classes"]),
        )
    record = _described(record, design, question.subjects is not None)
    return Samples(ids.to_numpy(dtype=object), record, labels, design, None, confounders)


def _read_outcome(
    values: pd.Series, question: Question, subjects: np.ndarray | None, smallest_class: int
) -> tuple[Outcome, Labels | None, list[Decision]]:
    outcome_type = question.outcome_type
    if question.names_a_class and outcome_type == "numeric":
        raise ValueError(
            "A numeric outcome has no classes, so leave out `positive_class` and `reference_class`."
        )
    column = read_outcome(values, "classes" if question.names_a_class else outcome_type, subjects)
    if column.is_number:
        return Numbers(column.values.to_numpy()), None, [column.decision]
    classes = read_labels(column.values)
    require_classes(classes, smallest_class)
    order, reference = order_classes(classes, question.reference_class, question.positive_class)
    return Classes(classes.names, classes.codes, order), classes, [column.decision, reference]
