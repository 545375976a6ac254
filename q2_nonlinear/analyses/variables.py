"""Reads columns of metadata as a second table, to relate the first one to."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import biom
import numpy as np
import pandas as pd

from q2_nonlinear.analyses.two_tables import (
    OtherValues,
    TwoTables,
    joined_with,
    open_shared,
    shared_samples,
)
from q2_patterns.data.cells import Column, UnreadableColumn
from q2_patterns.data.columns import read_variable
from q2_patterns.data.labels import natural_order
from q2_patterns.inference.rank_kernels import MOST_AT_LOWEST
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.study import Decision, LeftOut, Question
from q2_patterns.study.roster import Roster

if TYPE_CHECKING:
    from qiime2 import Metadata

# More columns than this are told of together, apart from those that are no plain numbers.
MOST_COLUMNS_TOLD = 10


def with_variables(
    table: biom.Table,
    table_kind: str,
    normalization: str,
    question: Question,
    variables: "Metadata",
    names: Sequence[str] | None,
) -> TwoTables:
    """A column of groups gives a variable of zeros and ones for each, or one if it has two."""
    given = variables.to_dataframe()
    if unknown := [name for name in names or () if name not in given]:
        raise ValueError(
            f"`variable_columns` must name columns of `variables`. It names {some_of(unknown)}, "
            f"and the columns are {some_of(given.columns)}."
        )
    given = given[sorted(set(names or given.columns))]
    empty = given.index[given.isna().all(axis="columns")]
    shared, left_out = shared_samples(table, "the variables", given.index, empty)
    study = open_shared(table, table_kind, normalization, question, shared)

    roles = question.subjects, question.read_depths
    taken = {*study.confounders, *(column.name for column in roles if column is not None)}
    in_design = [name for name in given if name in taken]
    left_out.append(LeftOut("column", "that the design already uses", tuple(in_design)))
    roster, columns, cautions = Roster(study.sample_ids, None), [], []
    for name, cells in given.drop(columns=in_design).items():
        try:
            columns.append(read_variable(roster.take(roster.read(cells)), study.design.subjects))
        except UnreadableColumn as error:
            if names:
                raise
            left_out.append(LeftOut("column", "that could not be read", (name,)))
            cautions.append(f"A variable was left out. {error}")
    numbers = {name: values for column in columns for name, values in _as_numbers(column).items()}
    frame = pd.DataFrame(numbers, study.sample_ids, dtype=float)
    other = OtherValues(frame.columns.to_numpy(dtype=object), frame.to_numpy(), are_variables=True)
    record = study.record.noting(left_out=left_out, cautions=cautions, decisions=_told(columns))
    return joined_with(study, question, normalization, other, record)


def _as_numbers(column: Column) -> dict[str, pd.Series]:
    values = column.values
    if column.is_number:
        return {str(values.name): values}
    shares = values.value_counts(normalize=True)
    # A column of ids would give a variable for each sample, and none could be tested.
    levels = natural_order(shares.index[shares >= 1 - MOST_AT_LOWEST - 1e-9])
    if not levels:
        return {str(values.name): pd.Series(np.nan, values.index)}
    if shares.size == 2:
        levels = levels[-1:]
    return {f"{values.name}: {level}": (values == level).where(values.notna()) for level in levels}


def _told(columns: Sequence[Column]) -> list[Decision]:
    plain = [column for column in columns if column.decision.reading == "a number"]
    if len(plain) <= MOST_COLUMNS_TOLD:
        return [column.decision for column in columns]
    names = some_of(column.values.name for column in plain)
    together = Decision(
        "column", f"{counted(len(plain), 'column')} of variables", "numbers", f"They are {names}."
    )
    others = [column.decision for column in columns if column.decision.reading != "a number"]
    return [together, *others]
