"""Reads the columns to allow for, and says how the outcome lies across them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.design.codes import cross_counts, crossed, varies_within
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Outcome, quartile_names, quartiles
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.stored import stored

MOST_COLUMNS = 20
MOST_SLOPES = 500
SHOWN_LEVELS = 12


@stored
@dataclass(frozen=True)
class CrossTable:
    """The samples of each class (or quartile of the outcome) at each level of a confounder."""

    column: str
    numeric: bool  # If so, the levels are its quartiles.
    counts: dict[str, dict[str, int]]

    @property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict(self.counts, orient="index").rename_axis(self.column)


def chosen_columns(
    frame: pd.DataFrame | None, columns: Sequence[str] | None, in_other_roles: Collection[str]
) -> list[pd.Series]:
    """The columns to allow for: those that were named, or else all that have no other role."""
    if frame is None:
        if columns:
            raise ValueError("`confounder_columns` names columns of `confounders`: give that too.")
        return []
    if unknown := [name for name in columns or [] if name not in frame]:
        raise ValueError(
            f"`confounder_columns` names {some_of(unknown)}, which `confounders` lacks. Its "
            f"columns are {some_of(frame.columns)}."
        )
    chosen = sorted(set(columns) if columns else set(frame.columns) - set(in_other_roles))
    if len(chosen) > MOST_COLUMNS:
        raise ValueError(
            f"There are {len(chosen):,} confounders, and the limit is {MOST_COLUMNS}. Name those "
            "to allow for in `confounder_columns`."
        )
    return [frame[name] for name in chosen]


def is_category(values: pd.Series) -> bool:
    """Of a column that has been read, whose numbers are floats."""
    return values.dtype.kind != "f"


def design_with(
    outcome: Outcome | int,
    subjects: np.ndarray | None,
    studies: np.ndarray | None,
    confounders: pd.DataFrame,
) -> Design:
    categories = [crossed(v.to_numpy()) for _, v in confounders.items() if is_category(v)]
    numbers = [values.to_numpy() for _, values in confounders.items() if not is_category(values)]
    if sum(sorted(codes.max() for codes in categories)[:-1]) > MOST_SLOPES:
        raise ValueError(
            f"Besides the one with the most, the confounders may have {MOST_SLOPES} levels in all. "
            "Leave out those that name single samples or subjects, with `confounder_columns`."
        )
    return Design.of(outcome, subjects, studies=studies, categories=categories, numbers=numbers)


def cross_table(values: pd.Series, design: Design) -> CrossTable:
    numeric = not is_category(values)
    if numeric:
        codes, names = quartiles(values.to_numpy()), quartile_names(values.to_numpy())
    else:
        codes, names = crossed(values.to_numpy()), tuple(np.unique(values.to_numpy()))
    groups = ("samples",) if design.outcome is None else design.outcome.group_names
    rows = cross_counts(codes, design.groups).tolist()
    counts = {n: dict(zip(groups, r, strict=True)) for n, r in zip(names, rows, strict=True)}
    return CrossTable(str(values.name), numeric, counts)


def require_comparisons(design: Design, confounders: pd.DataFrame, outcome: str) -> None:
    """Stops if the confounders fix the outcome, so that no like samples differ in it."""
    fixing = [name for name, values in confounders.items() if _fixes(values, design)]
    mixed = varies_within(design.strata, design.labels).any()
    if not fixing and mixed and design.contrasts(design.labels[None]).any():
        return
    culprits = fixing or list(confounders.columns)
    shown = cross_table(confounders[culprits[0]], design).frame.head(SHOWN_LEVELS)
    raise ValueError(
        f"The outcome {outcome!r} is fixed by {some_of(culprits)}: no samples that are alike in "
        "that differ in the outcome, so the two cannot be told apart.\n\n"
        f"{shown.to_string()}\n\nName only other columns in `confounder_columns`. A column that "
        "names subjects, cages or families goes to `subjects` instead."
    )


def _fixes(values: pd.Series, design: Design) -> bool:
    if is_category(values):
        return not varies_within(crossed(values.to_numpy()), design.labels).any()
    # Sorted by a number that fixes them, the labels change only as often as they must.
    in_order = design.labels[np.argsort(values.to_numpy(), kind="stable")]
    if design.numeric:
        return bool((np.diff(in_order) >= 0).all() or (np.diff(in_order) <= 0).all())
    return bool(np.count_nonzero(np.diff(in_order)) < np.unique(in_order).size)
