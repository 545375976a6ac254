"""The one reader of metadata columns. Nothing else decides between a category and a number."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.data.decisions import Decision
from q2_patterns.data.labels import MOST_CODED_CLASSES, read_numbers
from q2_patterns.runtime.messages import counted

# Numbers that recur this much are codes, such as those of batches, and have no order to rely on.
MOST_CODES, SAMPLES_PER_CODE = 30, 5
MOST_VISITS = 8


@dataclass(frozen=True)
class Column:
    """A column as it was read: `values` are floats for a number, and text for a category."""

    values: pd.Series
    decision: Decision

    @property
    def is_number(self) -> bool:
        return self.values.dtype.kind == "f"


def read_outcome(values: pd.Series, outcome_type: str) -> Column:
    """Reads the outcome.

    Parameters
    ----------
    values
        The column for the study's samples, without blanks.
    outcome_type
        'classes', 'numeric' or 'auto'.

    Returns
    -------
    Column
    """
    is_number, reason = outcome_type == "numeric", "That is how it was asked for."
    if values.dtype.kind != "f" and not is_number:
        reason = "It holds text."
    elif outcome_type == "auto":
        is_number = bool((values % 1).any()) or values.nunique() > MOST_CODED_CLASSES
        reason = f"It holds {counted(values.nunique(), 'different number')}."
    if is_number:
        read_numbers(values)
        return _number(values, reason, "`outcome_type`")
    return _category(as_names(values, "classes"), reason, "`outcome_type`")


def read_variable(values: pd.Series, subjects: np.ndarray | None = None) -> Column:
    """Reads a confounder, a covariate or any other column that describes the samples.

    Parameters
    ----------
    values
        The column for the study's samples. Blanks stay blank.
    subjects
        Each sample's subject, if known.

    Returns
    -------
    Column
    """
    marking = "a `#q2:types` row in the metadata"
    if values.dtype.kind != "f":
        return _category(values, "It holds text.", marking)
    count = values.nunique()
    reason = f"It holds {counted(count, 'different number')}."
    # Many numbers that change within subjects are a time, and a curve serves that best.
    is_time = (
        subjects is not None
        and count > MOST_VISITS
        and values.groupby(subjects).nunique().max() > 1
    )
    if is_time or count > max(3, min(MOST_CODES, values.size // SAMPLES_PER_CODE)):
        return _number(values, reason, marking)
    return _category(values.map("{:.10g}".format, na_action="ignore"), reason, marking)


def as_names(values: pd.Series, role: str) -> pd.Series:
    """The column as text, for a `role` such as 'subjects' that only names can fill."""
    if values.dtype.kind != "f":
        return values
    # Past 2^53 a float no longer holds every whole number, so labels may have merged.
    if not ((values % 1 == 0) & (values.abs() < 2**53)).all():
        raise ValueError(
            f"The column {values.name!r} was read as numbers that are not all whole, so it "
            f"cannot give {role}. If they are names, mark the column 'categorical' in a "
            "`#q2:types` row under the metadata's header."
        )
    return values.astype(np.int64).astype(str)


def _number(values: pd.Series, reason: str, overruled_by: str) -> Column:
    about = f"The column {values.name!r}"
    return Column(values, Decision("column", about, "a number", reason, overruled_by))


def _category(values: pd.Series, reason: str, overruled_by: str) -> Column:
    about, reading = f"The column {values.name!r}", counted(values.nunique(), "group")
    return Column(values.astype(object), Decision("column", about, reading, reason, overruled_by))
