"""Reads the columns to allow for, and says how the outcome lies across them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.data.cells import is_number
from q2_patterns.data.columns import READINGS
from q2_patterns.data.labels import natural_order
from q2_patterns.design.codes import cross_counts, crossed, varies_within
from q2_patterns.design.design import Design
from q2_patterns.design.outcomes import Outcome, quartile_names, quartiles
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.stored import stored

# More columns than this are a whole file, given by mistake.
MOST_COLUMNS = 20
# Each further level is a column of a dense regression, which is fitted again in every fold.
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
) -> dict[str, str | None]:
    """The columns to allow for: those that were named, or else all that have no other role.

    Parameters
    ----------
    frame, columns
        The actions' `confounders` and `confounder_columns`.
    in_other_roles
        The names of the outcome, the subjects and the like.

    Returns
    -------
    dict
        By name, the reading that was asked for as in 'batch:groups', or None.
    """
    if frame is None:
        if columns:
            raise ValueError("`confounder_columns` names columns of `confounders`: give that too.")
        return {}
    chosen: dict[str, str | None] = {}
    for entry in columns or [name for name in frame if name not in in_other_roles]:
        name, _, reading = entry.rpartition(":")
        if entry not in frame and reading in READINGS:
            chosen[name] = reading
        else:
            chosen.setdefault(entry, None)
    if unknown := [name for name in chosen if name not in frame]:
        raise ValueError(
            "`confounder_columns` must name columns of `confounders`, each perhaps followed by "
            f"':groups', ':number' or ':time'. It names {some_of(unknown)}, which `confounders` "
            f"lacks. Its columns are {some_of(frame.columns)}."
        )
    if len(chosen) > MOST_COLUMNS:
        raise ValueError(
            f"There are {len(chosen):,} confounders, and the limit is {MOST_COLUMNS}. Name those "
            "to allow for in `confounder_columns`."
        )
    return chosen


def design_with(
    outcome: Outcome | int,
    subjects: np.ndarray | None,
    studies: np.ndarray | None,
    confounders: pd.DataFrame,
) -> Design:
    """Builds a design from columns that have been read.

    Parameters
    ----------
    outcome
        Or, without one, the number of samples.
    subjects, studies
        Each sample's code, if known.
    confounders
        Floats for numbers, and text for groups.

    Returns
    -------
    Design
    """
    categories = [crossed(v.to_numpy()) for _, v in confounders.items() if not is_number(v)]
    numbers = [values.to_numpy() for _, values in confounders.items() if is_number(values)]
    if sum(sorted(codes.max() for codes in categories)[:-1]) > MOST_SLOPES:
        raise ValueError(
            f"Besides the one with the most, the confounders may have {MOST_SLOPES} levels in all. "
            "Leave out those that name single samples or subjects, with `confounder_columns`."
        )
    return Design.of(outcome, subjects, studies=studies, categories=categories, numbers=numbers)


def cross_table(values: pd.Series, design: Design) -> CrossTable:
    """Counts the samples of each class at each level, both in their natural order.

    Parameters
    ----------
    values
        A confounder that has been read.
    design
        Of the same samples.

    Returns
    -------
    CrossTable
    """
    numeric = is_number(values)
    if numeric:
        codes, names = quartiles(values.to_numpy()), quartile_names(values.to_numpy())
    else:
        codes, names = crossed(values.to_numpy()), tuple(np.unique(values.to_numpy()))
    groups = ("samples",) if design.outcome is None else design.outcome.group_names
    rows = cross_counts(codes, design.groups).tolist()
    counts = {n: dict(zip(groups, r, strict=True)) for n, r in zip(names, rows, strict=True)}
    levels = names if numeric else natural_order(names)
    classes = groups if design.numeric else natural_order(groups)
    counts = {level: {name: counts[level][name] for name in classes} for level in levels}
    return CrossTable(str(values.name), numeric, counts)


def require_comparisons(design: Design, confounders: pd.DataFrame, outcome: str) -> None:
    """Stops if the confounders fix the outcome, so that no like samples differ in it."""
    fixing = [name for name, values in confounders.items() if fixes_outcome(values, design)]
    mixed = varies_within(design.strata, design.labels).any()
    if not fixing and mixed and design.frame.n_contrasts:
        return
    culprits = fixing or list(confounders.columns)
    shown = cross_table(confounders[culprits[0]], design).frame.head(SHOWN_LEVELS)
    raise ValueError(
        "The outcome cannot be told from its confounders. Name only other columns in "
        "`confounder_columns`; one that names subjects, cages or families goes to `subjects`. "
        f"The outcome {outcome!r} is fixed by {some_of(culprits)}: no samples that are alike in "
        f"that differ in the outcome.\n\n{shown.to_string()}"
    )


def fixes_outcome(values: pd.Series, design: Design) -> bool:
    if not is_number(values):
        return not varies_within(crossed(values.to_numpy()), design.labels).any()
    # Sorted by a number that fixes them, the labels change only as often as they must.
    in_order = design.labels[np.argsort(values.to_numpy(), kind="stable")]
    if design.numeric:
        return bool((np.diff(in_order) >= 0).all() or (np.diff(in_order) <= 0).all())
    return bool(np.count_nonzero(np.diff(in_order)) < np.unique(in_order).size)
