"""Joins sample ids to their metadata."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from q2_patterns.results.stored import stored
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.stats.design import Design
from q2_patterns.stats.outcomes import Classes, Numbers
from q2_patterns.study.confounders import (
    chosen_columns,
    cross_table,
    design_with,
    require_comparisons,
)
from q2_patterns.study.placeholders import may_be_placeholder, without_placeholders
from q2_patterns.study.record import LeftOut, Record

if TYPE_CHECKING:
    from qiime2 import Metadata, MetadataColumn

Known = TypeVar("Known", bound="Samples")

MAX_CLASSES = 100
MOST_CODED_CLASSES = 10
# The columns of groups that our actions make from a table, and what their labels look like.
MADE_GROUPS = {"sign_group": r".+", "cluster": r"C\d+"}
DESIGN_ARGUMENTS = (
    "metadata", "subjects", "studies", "confounders", "confounder_columns", "depth",
    "independent_samples", "outcome_type", "missing_samples",
)  # fmt: skip


@stored
@dataclass(frozen=True)
class Labels:
    """A column of text: sample i has the label `names[codes[i]]`. Names are sorted."""

    column: str
    names: tuple[str, ...]
    codes: np.ndarray

    @property
    def values(self) -> np.ndarray:
        return np.array(self.names, dtype=object)[self.codes]

    @property
    def sizes(self) -> dict[str, int]:
        return dict(zip(self.names, np.bincount(self.codes).tolist(), strict=True))

    def code_of(self, name: str, parameter: str) -> int:
        """The code of a class that the user named in `parameter`."""
        if name not in self.names:
            raise ValueError(
                f"`{parameter}` names {name!r}, which is not in the column {self.column!r}. "
                f"Its values are {some_of(self.names)}."
            )
        return self.names.index(name)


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

    @property
    def outcome(self) -> np.ndarray | None:  # GOING
        return self.design.labels if self.design.numeric else None

    @property
    def subjects(self) -> np.ndarray | None:  # GOING
        return self.labels["subjects"].codes if "subjects" in self.labels else None

    def require_folds(self, n_folds: int) -> None:  # GOING
        self.fold_count(n_folds, n_folds)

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
        return replace(self, labels=labels, design=design, record=_with(self.record, design, True))


def _with(record: Record, design: Design, subjects_known: bool) -> Record:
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
    numeric_outcome: bool = False,  # GOING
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
    roster = _Roster(sample_ids, missing_samples)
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
    to_allow_for = None if confounders is None else confounders.to_dataframe()
    chosen = chosen_columns(to_allow_for, confounder_columns)
    allowed = [roster.read(to_allow_for[name]) for name in chosen]  # type: ignore[index]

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
    numeric = metadata is not None and (
        numeric_outcome or _is_numeric(series["classes"], outcome_type)
    )
    outcome: Classes | Numbers | None = (
        Numbers(_numbers(series.pop("classes"))) if numeric else None
    )
    labels = {role: _labels(values, role) for role, values in series.items()}
    if "classes" in labels:
        _check_classes(labels["classes"], smallest_class)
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
        cautions=tuple(caution for column in labels.values() for caution in _cautions(column)),
        confounders=tuple(cross_table(values, design) for _, values in allowed_for.items()),
        descriptive="classes" in labels and _made_by_us(labels["classes"]),
    )
    record = _with(record, design, subjects is not None)
    kept = None if frame is None else frame.loc[roster.ids]
    return Samples(roster.ids.to_numpy(dtype=object), record, labels, design, kept, allowed_for)


def _is_numeric(values: pd.Series, outcome_type: str) -> bool:
    if outcome_type != "auto" or values.dtype.kind != "f":
        return outcome_type == "numeric"
    return bool((values % 1).any()) or values.nunique() > MOST_CODED_CLASSES


def _made_by_us(classes: Labels) -> bool:
    """By name and labels, which still hold once the groups are exported to a metadata file."""
    pattern = MADE_GROUPS.get(classes.column)
    return pattern is not None and all(re.fullmatch(pattern, name) for name in classes.names)


class _Roster:
    """The samples still in, and why the others are out."""

    def __init__(self, ids: Iterable[str], missing_samples: str | None) -> None:
        self.ids = pd.Index(sorted(map(str, ids)), dtype=object)
        self.left_out: list[LeftOut] = []
        self._missing_samples = missing_samples
        self._placeholders: dict[object, pd.Series] = {}

    def read(self, column: pd.Series, keep_text: bool = False) -> pd.Series:
        """The column with blanks for its placeholders, which are kept for messages."""
        values = without_placeholders(column, keep_text)
        self._placeholders[column.name] = column[column.notna() & values.isna()]
        return values

    def leave_out_blanks(self, values: pd.Series) -> None:
        words = self._placeholders[values.name]
        words = words[words.index.isin(self.ids)]
        reason = f"with {some_of(sorted(set(words)))} in place of a value of {values.name!r}"
        self.leave_out(reason, words.index)
        self.leave_out(f"with a blank {values.name!r}", values.index[values.isna()])

    def keep_those_in(self, source: str, ids: Iterable[str]) -> None:
        ids = list(ids)
        found = self.ids.isin(ids)
        if not found.any():
            raise ValueError(
                f"None of the sample ids is in {source}. The samples are {some_of(self.ids)}; "
                f"the ids in {source} are {some_of(ids)}. Ids must be spelled exactly alike."
            )
        self.leave_out(f"not found in {source}", self.ids[~found])

    def leave_out(self, reason: str, ids: Iterable[str]) -> None:
        out = self.ids.isin(list(ids))
        if not out.any():
            return
        problem = f"{counted(out.sum(), 'sample')} {reason}: {some_of(self.ids[out])}"
        if out.all():
            raise ValueError(f"No sample is left after removing {problem}.")
        if self._missing_samples != "ignore":
            fix = "Remove them with `qiime feature-table filter-samples`"
            if self._missing_samples is not None:
                fix += ", or set `missing_samples` to 'ignore' (--p-missing-samples ignore)"
            raise ValueError(f"Cannot use {problem}. {fix}.")
        self.left_out.append(LeftOut("sample", reason, tuple(self.ids[out])))
        self.ids = self.ids[~out]


def _labels(values: pd.Series, role: str) -> Labels:
    if values.dtype.kind == "f":
        # Past 2^53 a float no longer holds every whole number, so labels may have merged.
        if not ((values % 1 == 0) & (values.abs() < 2**53)).all():
            raise ValueError(
                f"The column {values.name!r} was read as numbers that are not all whole, so it "
                f"cannot give {role}. If they are names, mark the column 'categorical' in a "
                "`#q2:types` row under the metadata's header."
            )
        values = values.astype(np.int64).astype(str)
    names, codes = np.unique(values.to_numpy(dtype=object), return_inverse=True)
    return Labels(str(values.name), tuple(names), codes.astype(np.int64))


def _numbers(values: pd.Series) -> np.ndarray:
    if values.dtype.kind != "f":
        raise ValueError(
            f"The column {values.name!r} holds text ({some_of(values.unique())}), and numbers are "
            "needed. Leave cells without a number blank, and check the `#q2:types` row."
        )
    if values.nunique() < 2:
        raise ValueError(f"The column {values.name!r} has the same value for every sample.")
    return values.to_numpy()


def _check_classes(classes: Labels, smallest_class: int) -> None:
    if len(classes.names) < 2:
        raise ValueError(
            f"At least two classes are needed, and every sample has {classes.names[0]!r} in the "
            f"column {classes.column!r}. Choose another column."
        )
    if len(classes.names) > MAX_CLASSES:
        raise ValueError(
            f"The column {classes.column!r} has {len(classes.names):,} different values, and the "
            f"limit is {MAX_CLASSES} classes. Choose another column, or group its values."
        )
    small = {name: size for name, size in classes.sizes.items() if size < smallest_class}
    if small:
        raise ValueError(
            f"Each class needs at least {smallest_class} samples, and in the column "
            f"{classes.column!r} these have only {counted(max(small.values()), 'sample')}: "
            f"{some_of(small)}. Merge them with another class, or remove them with "
            "`qiime feature-table filter-samples`."
        )


def _cautions(labels: Labels) -> Iterable[str]:
    spellings: dict[str, list[str]] = {}
    for name in labels.names:
        spellings.setdefault(name.casefold(), []).append(name)
    for plain, names in spellings.items():
        if may_be_placeholder(plain):
            yield (
                f"{some_of(names)} in the column {labels.column!r} looks like a placeholder, but "
                "was taken as a group of its own. To leave those samples out, blank their cells "
                "and set missing_samples to 'ignore'."
            )
        elif len(names) > 1:
            yield (
                f"{some_of(names)} in the column {labels.column!r} differ only in letter case, "
                "and were taken as different groups."
            )
