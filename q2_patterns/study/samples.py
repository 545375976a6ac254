"""Joins sample ids to their metadata."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from q2_patterns.data.columns import as_names, read_outcome, read_variable
from q2_patterns.data.decisions import Decision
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
        """The count that the user asked for, or as much of the default as the design allows."""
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
        """As in 'in 5-fold cross-validation by subject'."""
        unit = "subject" if "subjects" in self.labels else "sample"
        fewer = self.design.most_folds == n_folds < default
        reason = f" (there are too few {unit}s for {default} folds)" if fewer else ""
        return f"{n_folds}-fold cross-validation by {unit}{reason}"

    def with_subjects(self: Known, codes: np.ndarray) -> Known:
        """With subjects that were found in the table, each named after its first sample."""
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
    smallest_class: int = 2,
    also_in: Mapping[str, Iterable[str]] | None = None,
    unusable: Mapping[str, Iterable[str]] | None = None,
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
    smallest_class
        The fewest samples that a class may have.
    also_in
        The ids of other inputs that must hold each sample, by a name such as "the table".
    unusable
        Ids to treat as missing, by a reason such as "with no reads".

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
    allowed = [roster.read(values) for values in _confounders_of(question)]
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

    samples = _read_design(
        roster.ids,
        question,
        {role: values.loc[roster.ids] for role, values in by_role.items()},
        [values.loc[roster.ids] for values in allowed],
        smallest_class,
    )
    return replace(
        samples,
        record=replace(samples.record, left_out=tuple(roster.left_out), given_design=given_design),
        variables=None if frame is None else frame.loc[roster.ids],
    )


def _confounders_of(question: Question) -> list[pd.Series]:
    """Sorted by name, with the time among them."""
    with_roles = question.metadata, question.subjects, question.studies
    given = None if question.confounders is None else question.confounders.to_dataframe()
    taken = [column.name for column in with_roles if column is not None]
    by_name = {v.name: v for v in chosen_columns(given, question.confounder_columns, taken)}
    if question.time is not None:
        by_name[question.time.name] = question.time.to_series()
    return [by_name[name] for name in sorted(by_name)]


def _read_design(
    ids: pd.Index,
    question: Question,
    by_role: dict[str, pd.Series],
    allowed: list[pd.Series],
    smallest_class: int,
) -> Samples:
    """From columns that hold these samples, without blanks."""
    outcome: Outcome | None = None
    labels: dict[str, Labels] = {}
    decisions: list[Decision] = []
    if "classes" in by_role:
        outcome, classes, decisions = _read_outcome(
            by_role.pop("classes"), question, smallest_class
        )
        labels = {} if classes is None else {"classes": classes}
    labels |= {role: read_labels(as_names(values, role)) for role, values in by_role.items()}
    codes = {role: column.codes for role, column in labels.items()}
    columns = [read_variable(values, codes.get("subjects")) for values in allowed]
    confounders = pd.DataFrame({c.values.name: c.values for c in columns}, index=ids)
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
    values: pd.Series, question: Question, smallest_class: int
) -> tuple[Outcome, Labels | None, list[Decision]]:
    outcome_type = question.outcome_type
    if question.names_a_class and outcome_type == "numeric":
        raise ValueError(
            "A numeric outcome has no classes, so leave out `positive_class` and `reference_class`."
        )
    column = read_outcome(values, "classes" if question.names_a_class else outcome_type)
    if column.is_number:
        return Numbers(column.values.to_numpy()), None, [column.decision]
    classes = read_labels(column.values)
    require_classes(classes, smallest_class)
    order, reference = order_classes(classes, question.reference_class, question.positive_class)
    return Classes(classes.names, classes.codes, order), classes, [column.decision, reference]
