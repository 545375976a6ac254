"""The one reader of metadata columns. Nothing else decides between groups and a number.

There is a reader for each role. All take the column for the study's samples, keep its blanks, and
raise `UnreadableColumn` where any reading would be a guess.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from q2_patterns.data.cells import MOST_VISITS, Cells, Column, UnreadableColumn, is_number
from q2_patterns.data.labels import MOST_CODED_CLASSES
from q2_patterns.data.placeholders import without_placeholders

# What may follow a name and a colon in `confounder_columns`.
READINGS = ("groups", "number", "time")

_MARKING = "a `#q2:types` row that marks it 'categorical', and empty cells for missing values"
_VISIT = re.compile(r"([^\W\d_]+)[\s_.]*(-?\d+(?:\.\d+)?)")


def read_outcome(
    values: pd.Series, outcome_type: str, subjects: np.ndarray | None = None
) -> Column:
    """Reads the outcome.

    Parameters
    ----------
    values
        The column for the study's samples.
    outcome_type
        'classes', 'numeric' or 'auto'.
    subjects
        Each sample's subject, if known.

    Returns
    -------
    Column
    """
    cells = Cells.of(values, subjects)
    if outcome_type == "classes":
        _require_whole(cells, "classes")
        return cells.as_groups("The analysis is of classes.")
    if outcome_type == "numeric":
        column = cells.as_number("The analysis is of a number.")
    else:
        column = _overruled_by(_guess_outcome(cells), "`outcome_type`")
    if column.is_number and column.values.nunique() < 2:
        raise UnreadableColumn(cells.name, "has the same value for every sample. Choose another.")
    return column


def read_confounder(
    values: pd.Series, subjects: np.ndarray | None = None, reading: str | None = None
) -> Column:
    """Reads a column to allow for.

    A curve through numbered batches leaves their effects in, and gives false findings. Groups of
    a measure only cost power. So in doubt, it is groups.

    Parameters
    ----------
    values
        The column for the study's samples.
    subjects
        Each sample's subject, if known.
    reading
        One of `READINGS`, if the user chose it.

    Returns
    -------
    Column
    """
    if reading == "time":
        return _time_as_confounder(read_time(values, subjects))
    cells = Cells.of(values, subjects)
    if reading is not None:
        read = cells.as_number if reading == "number" else cells.as_groups
        return read("That was asked for in `confounder_columns`.")
    if not cells.is_quantity:
        return cells.as_groups(cells.why_text)
    reason = cells.why_codes() or cells.why_few()
    column = cells.as_groups(reason) if reason else cells.as_number()
    other = "groups" if column.is_number else "number"
    return _overruled_by(column, f"'{cells.name}:{other}' in `confounder_columns`")


def read_time(values: pd.Series, subjects: np.ndarray | None = None) -> Column:
    """Reads sampling times: numbers, dates, or visits such as 'week 2'.

    Parameters
    ----------
    values
        The column for the study's samples.
    subjects
        Each sample's subject, if known.

    Returns
    -------
    Column
        Always a number.
    """
    cells = Cells.of(values, subjects)
    if not is_number(cells.values) and not cells.are_dates:
        visits = {label: found for label in cells.labels if (found := _VISIT.fullmatch(label))}
        words = {visit[1].casefold() for visit in visits.values()}
        if len(visits) == len(cells.labels) and len(words) == 1:
            numbers = {label: float(visit[2]) for label, visit in visits.items()}
            cells = replace(cells, values=cells.values.map(numbers))
    return cells.as_number("It was given as the time.")


def _time_as_confounder(time: Column) -> Column:
    """The times of `read_time` as they are allowed for: a few visits as groups, more as a curve."""
    cells = Cells(time.values, None)
    if len(cells.labels) > MOST_VISITS or not cells.why_few():
        return time
    reason = f"{time.decision.reason} Its times are few, so each was allowed for on its own."
    reading = f"{len(cells.labels)} times"
    return Column(
        cells.as_groups("").values, replace(time.decision, reading=reading, reason=reason)
    )


def read_variable(values: pd.Series, subjects: np.ndarray | None = None) -> Column:
    """Reads a predictor, or a variable to relate to the table.

    Nothing is adjusted for these, so numbers keep their order however often they recur. Dates are
    years with decimals, which mean the same in another cohort.

    Parameters
    ----------
    values
        The column for the study's samples.
    subjects
        Each sample's subject, if known.

    Returns
    -------
    Column
    """
    cells = Cells.of(values, subjects)
    if not cells.is_quantity:
        return cells.as_groups(cells.why_text)
    if reason := cells.why_named_codes():
        return _overruled_by(cells.as_groups(reason), "another name for the column")
    if cells.are_dates and not is_number(cells.values) and len(cells.labels) <= MOST_CODED_CLASSES:
        return cells.as_groups(f"It holds only {cells.held}.")
    column = cells.as_number(in_years=True)
    return _overruled_by(column, _MARKING) if is_number(cells.values) else column


def read_as_trained(values: pd.Series, as_number: bool) -> pd.Series:
    """Reads a predictor of new samples as the model's own was read.

    Parameters
    ----------
    values
        The column for the new samples, as given or as `read_variable` gave it.
    as_number
        Whether it was a number in training.

    Returns
    -------
    pandas.Series
    """
    cells = Cells.of(values, None)
    if not as_number:
        return cells.as_groups("").values
    try:
        return cells.as_number(in_years=True).values
    except UnreadableColumn as error:
        problem = f"was a number in training, and {error.problem}"
        raise UnreadableColumn(error.column, problem) from None


def read_names(values: pd.Series, role: str) -> Column:
    """Reads a column that only names can fill.

    Parameters
    ----------
    values
        The column for the study's samples.
    role
        What it names, such as 'subjects' or 'studies'.

    Returns
    -------
    Column
    """
    cells = Cells(without_placeholders(values, keep_text=True), None)
    _require_whole(cells, role)
    return cells.as_groups(f"It was given as the {role}.")


def read_colors(values: pd.Series) -> pd.Series:
    """Reads a column that only colours points, and so is never refused.

    Parameters
    ----------
    values
        The column for the samples that are drawn.

    Returns
    -------
    pandas.Series
        As `read_variable` gives it, or as it came if that cannot read it.
    """
    try:
        return read_variable(values).values
    except UnreadableColumn:
        return without_placeholders(values)


def _guess_outcome(cells: Cells) -> Column:
    if not cells.is_quantity:
        return cells.as_groups(cells.why_text)
    if reason := cells.why_named_codes():
        return cells.as_groups(reason)
    if (cells.are_whole or cells.are_dates) and len(cells.labels) <= MOST_CODED_CLASSES:
        return cells.as_groups(f"It holds only {cells.held}.")
    # A score of 1 to 20 is numbered as batches are, and as the outcome a curve is safe.
    if cells.are_dealt_evenly() and not (cells.heading.names_a_measure or cells.are_dates):
        return cells.as_groups(f"Its {cells.held} recur in groups of equal size, as batches do.")
    return cells.as_number()


def _overruled_by(column: Column, remedy: str) -> Column:
    return replace(column, decision=replace(column.decision, overruled_by=remedy))


def _require_whole(cells: Cells, role: str) -> None:
    if is_number(cells.values) and not cells.are_whole:
        raise UnreadableColumn(
            cells.name,
            f"has numbers that are not all whole, so it cannot give {role}. If they are names, "
            "mark it 'categorical' in a `#q2:types` row under the metadata's header.",
        )
