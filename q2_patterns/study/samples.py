"""Joins sample ids to their metadata."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from q2_patterns.data.labels import (
    Labels,
    is_numeric,
    label_cautions,
    made_by_us,
    read_labels,
    read_numbers,
    require_classes,
)
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Classes, Numbers, Outcome
from q2_patterns.runtime.messages import counted
from q2_patterns.study.confounders import (
    chosen_columns,
    cross_table,
    design_with,
    require_comparisons,
)
from q2_patterns.study.record import Record
from q2_patterns.study.roster import Roster

if TYPE_CHECKING:
    from qiime2 import Metadata, MetadataColumn

Known = TypeVar("Known", bound="Samples")

DESIGN_ARGUMENTS = (
    "metadata", "subjects", "studies", "confounders", "confounder_columns", "depth",
    "independent_samples", "outcome_type", "missing_samples",
)  # fmt: skip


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


def design_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of an action's `locals()` that describe its study, so that none can be forgotten."""
    return {name: arguments[name] for name in DESIGN_ARGUMENTS if name in arguments}


def open_samples(
    sample_ids: Iterable[str],
    metadata: "MetadataColumn | None" = None,
    subjects: "MetadataColumn | None" = None,
    *,
    missing_samples: str | None = None,
    studies: "MetadataColumn | None" = None,
    confounders: "Metadata | None" = None,
    confounder_columns: Sequence[str] | None = None,
    outcome_type: str = "classes",
    variables: "Metadata | None" = None,
    blank_variables: bool = False,
    smallest_class: int = 2,
    also_in: Mapping[str, Iterable[str]] | None = None,
    unusable: Mapping[str, Iterable[str]] | None = None,
) -> Samples:
    """The samples that have all that is asked for.

    Parameters
    ----------
    metadata, outcome_type
        The outcome, and how to read it: 'classes', 'numeric' or 'auto'.
    missing_samples
        'error' or 'ignore'; None for an action without that parameter, which always stops.
    variables, blank_variables
        Further metadata, and whether a sample may have blank cells in it.
    also_in
        The ids of other inputs that must hold each sample, by a name such as "the table".
    unusable
        Ids to treat as missing, by a reason such as "with no reads".
    """
    roster = Roster(sample_ids, missing_samples)
    columns = {
        role: column
        for role, column in (("classes", metadata), ("subjects", subjects), ("studies", studies))
        if column is not None
    }
    series = {
        role: roster.read(column.to_series(), keep_text=role != "classes")
        for role, column in columns.items()
    }
    frame = None if variables is None else variables.to_dataframe()
    if frame is not None:
        frame = pd.DataFrame({name: roster.read(frame[name]) for name in frame}, frame.index)
    given = None if confounders is None else confounders.to_dataframe()
    allowed = [roster.read(values) for values in chosen_columns(given, confounder_columns)]

    for values in series.values():
        roster.keep_those_in("the metadata", values.index)
    for values in allowed:
        roster.keep_those_in("the confounders", values.index)
    if frame is not None:
        roster.keep_those_in("the variables", frame.index)
    for name, ids in (also_in or {}).items():
        roster.keep_those_in(name, ids)
    complete = [] if frame is None or blank_variables else [frame[name] for name in frame]
    for values in (*series.values(), *allowed, *complete):
        roster.leave_out_blanks(values)
    for reason, ids in (unusable or {}).items():
        roster.leave_out(reason, ids)

    series = {role: values.loc[roster.ids] for role, values in series.items()}
    outcome: Outcome | None = None
    if metadata is not None and is_numeric(series["classes"], outcome_type):
        outcome = Numbers(read_numbers(series.pop("classes")))
    labels = {role: read_labels(values, role) for role, values in series.items()}
    if "classes" in labels:
        require_classes(labels["classes"], smallest_class)
        outcome = Classes(labels["classes"].names, labels["classes"].codes)
    allowed_for = pd.DataFrame({v.name: v.loc[roster.ids] for v in allowed}, index=roster.ids)
    codes = {role: column.codes for role, column in labels.items()}
    design = design_with(
        outcome or len(roster.ids), codes.get("subjects"), codes.get("studies"), allowed_for
    )
    if allowed and metadata is not None:
        require_comparisons(design, allowed_for, metadata.name)
    record = Record(
        n_samples=len(roster.ids),
        column=None if metadata is None else metadata.name,
        class_sizes=labels["classes"].sizes if "classes" in labels else {},
        subject_column=None if subjects is None else subjects.name,
        left_out=tuple(roster.left_out),
        cautions=tuple(caution for column in labels.values() for caution in label_cautions(column)),
        confounders=tuple(cross_table(values, design) for _, values in allowed_for.items()),
        descriptive="classes" in labels and made_by_us(labels["classes"]),
    )
    record = _described(record, design, subjects is not None)
    kept = None if frame is None else frame.loc[roster.ids]
    return Samples(roster.ids.to_numpy(dtype=object), record, labels, design, kept, allowed_for)
