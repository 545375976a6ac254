"""Reads every column of a metadata file for the screen, or says why it is set aside."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_nonlinear.algorithms.column_tests import Variable
from q2_patterns.data.cells import UnreadableColumn
from q2_patterns.data.columns import read_outcome
from q2_patterns.data.placeholders import without_placeholders
from q2_patterns.design.codes import crossed, first_rows, in_order_of_first_rows
from q2_patterns.runtime.messages import counted

# With fewer subjects no p-value survives a correction for many columns, and a smaller group
# stands for its members' own microbes.
FEWEST_KNOWN, FEWEST_IN_A_GROUP = 8, 3


@dataclass(frozen=True)
class ReadColumn:
    name: str
    read_as: str = ""
    # As it was read, and as it is tested: with its rare groups pooled. None if it is set aside.
    whole: Variable | None = None
    tested: Variable | None = None
    # Why it is set aside, or what was done to it.
    note: str = ""
    copy_of: str = ""


def read_columns(
    metadata: pd.DataFrame, subjects: np.ndarray, named_levels: Mapping[str, np.ndarray]
) -> list[ReadColumn]:
    """Of equal columns the first is kept. `named_levels` are the subjects and any level above."""
    seen = {
        _pattern(Variable("", codes * 1.0, False)): name for name, codes in named_levels.items()
    }
    columns = []
    for _, values in metadata.items():
        column = _read(values, subjects)
        if column.whole is not None:
            first = seen.setdefault(_pattern(column.whole), column.name)
            if first != column.name:
                note = f"It says the same as {first}."
                column = ReadColumn(column.name, column.read_as, note=note, copy_of=first)
        columns.append(column)
    return columns


def _read(values: pd.Series, subjects: np.ndarray) -> ReadColumn:
    name, n_values = str(values.name), without_placeholders(values).nunique()
    if n_values < 2:
        return ReadColumn(name, note="It has only one value." if n_values else "It is blank.")
    try:
        column = read_outcome(values, "auto", subjects)
    except UnreadableColumn as error:
        return ReadColumn(name, note=f"It {error.problem}")
    read_as, whole = column.decision.reading, Variable.of(column.values)
    known = whole.known
    if np.isinf(whole.values).any():
        return ReadColumn(name, read_as, note="It holds an infinite value.")
    # A study of very few subjects can still show what differs between their samples.
    by_subject = subjects.max() + 1 >= FEWEST_KNOWN
    units, unit = (subjects, "subject") if by_subject else (np.arange(subjects.size), "sample")
    if (n_known := np.unique(units[known]).size) < FEWEST_KNOWN:
        return ReadColumn(name, read_as, note=f"It is known for only {counted(n_known, unit)}.")
    if column.is_number:
        return ReadColumn(name, read_as, whole, whole)
    return _with_rare_groups_pooled(whole, read_as, units, unit)


def _with_rare_groups_pooled(
    whole: Variable, read_as: str, units: np.ndarray, unit: str
) -> ReadColumn:
    known = whole.known
    codes = whole.values[known].astype(int)
    sizes = np.bincount(codes[first_rows(crossed(codes, units[known]))])
    is_rare = sizes < FEWEST_IN_A_GROUP
    if sizes[is_rare].sum() > sizes.sum() / 2:
        note = f"Most of its values belong to one or two {unit}s, as ids and free text do."
        return ReadColumn(whole.name, read_as, whole, note=note)
    enough = np.unique(units[known][is_rare[codes]]).size >= FEWEST_IN_A_GROUP
    values = whole.values.copy()
    values[np.flatnonzero(known)[is_rare[codes]]] = sizes.size if enough else np.nan
    if (~is_rare).sum() + enough < 2:
        return ReadColumn(whole.name, read_as, note=f"Nearly all {unit}s have one value.")
    note = ""
    if is_rare.any():
        fate = "pooled" if enough else "left out of the test"
        note = f"{counted(is_rare.sum(), 'group')} of one or two {unit}s: {fate}."
    return ReadColumn(whole.name, read_as, whole, Variable(whole.name, values, False), note)


def _pattern(variable: Variable) -> bytes:
    """Equal for columns that group the samples alike, or put them in one order."""
    codes = crossed(np.nan_to_num(variable.values, nan=-np.inf, neginf=-np.inf))
    codes = codes if variable.is_number else in_order_of_first_rows(codes)
    return bytes([variable.is_number]) + variable.known.tobytes() + codes.tobytes()
