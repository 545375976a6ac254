"""A `Table`'s cells as text, for `assets/page/table.js` to page, sort, search and print."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.data.taxonomy import lineages
from q2_patterns.report.blocks import Table
from q2_patterns.report.text import cell, percent

COMMON_MEANINGS = {
    "id": "The id, exactly as in the input.",
    "feature": "The feature's id, exactly as in the table.",
    "name": "A readable name: the deepest named rank, or a short id.",
    "lineage": "The feature's whole lineage.",
    "class": "The class.",
    "model": "The model.",
    "metric": "The score that the row gives.",
    "lower": "The lower end of the 95% interval.",
    "upper": "The upper end of the 95% interval.",
    "chance": "What predictions unrelated to the classes would score.",
}


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """A table with its index as a column, if that has a name.

    Parameters
    ----------
    table
        It is left as it is.

    Returns
    -------
    pandas.DataFrame
    """
    return table.reset_index(drop=table.index.name is None, allow_duplicates=True)


def with_lineages(table: Table, taxonomy: pd.Series | None) -> Table:
    """A table with a column of lineages that is not shown, if its rows are features.

    Parameters
    ----------
    table
        Its features' ids are its `feature` or its `id`.
    taxonomy
        Lineages by feature id.

    Returns
    -------
    Table
    """
    rows = flat(table.data)
    key = next((name for name in ("feature", "id") if list(rows).count(name) == 1), None)
    if taxonomy is None or key is None or "lineage" in rows:
        return table
    ids = rows[key].astype(str)
    texts = ids.map(lineages(ids.unique(), taxonomy))
    if (texts == ids).all():
        return table
    data = table.data.assign(lineage=texts.where(texts != ids).to_numpy())
    return replace(table, data=data, shown=[name for name, _ in _shown_columns(table, rows)])


def headers(table: Table) -> list[str]:
    """The headings of the columns that a table shows.

    Parameters
    ----------
    table
        Only names that it explains lose their underscores.

    Returns
    -------
    list of str
    """
    return [_header(table, name) for name, _ in _shown_columns(table, flat(table.data.head(0)))]


def table_content(table: Table, n_rows: int) -> dict[str, Any]:
    """The shown columns as text, and the other text, which Find looks in too.

    Parameters
    ----------
    table, n_rows
        So many of its first rows are given.

    Returns
    -------
    dict
    """
    rows = flat(table.data.head(n_rows))
    shown = _shown_columns(table, rows)
    names = {name for name, _ in shown}
    hidden = {
        str(name): _packed(_written(values, cell))
        for name, values in rows.items()
        if name in table.hover.values() or (name not in names and values.dtype.kind not in "iufb")
    }
    columns = [
        {
            "numeric": values.dtype.kind in "iuf",
            "cells": _packed(_cells(table, rows, name, values)),
            "hover": str(table.hover[name]) if name in table.hover else None,
            "hoverTitle": _hover_title(table, table.hover[name]) if name in table.hover else None,
            "ofClass": _class_of_column(table, str(name), values),
        }
        for name, values in shown
    ]
    class_rows = _class_rows(rows, table.class_rows) if table.class_rows else None
    return {"count": len(rows), "columns": columns, "hidden": hidden, "classRows": class_rows}


def _class_of_column(table: Table, name: str, values: pd.Series) -> dict[str, str] | None:
    for kind in table.class_columns:
        if name.startswith(kind) and values.dtype.kind in "iuf":
            return {"kind": kind, "name": name.removeprefix(kind)}
    return None


def _class_rows(rows: pd.DataFrame, key: Sequence[str]) -> list[dict[str, Any]]:
    """Each row's class, and its kind: rows are of one kind if the rest of their key is the same."""
    *others, column = key
    kinds = rows.groupby(others, sort=False).ngroup().tolist() if others else [0] * len(rows)
    return [{"kind": kind, "name": name} for kind, name in zip(kinds, rows[column], strict=True)]


def _shown_columns(table: Table, rows: pd.DataFrame) -> list[tuple[Any, pd.Series]]:
    if table.shown is not None:
        columns = dict(rows.items())
        return [(name, columns[name]) for name in table.shown]
    elsewhere = {*table.hover.values(), *(end for ends in table.intervals.values() for end in ends)}
    return [(name, values) for name, values in rows.items() if name not in elsewhere]


def _header(table: Table, name: Any) -> str:
    if name in table.headers:
        return table.headers[name]
    # Any other header may be users' text, which is shown as it is.
    is_ours = name in COMMON_MEANINGS or name in table.meanings
    return str(name).replace("_", " ") if is_ours else str(name)


def _hover_title(table: Table, name: str) -> str:
    return table.headers.get(name, "lineage" if name == "lineage" else "id")


def _cells(table: Table, rows: pd.DataFrame, name: Any, values: pd.Series) -> np.ndarray:
    is_test = values.dtype.kind == "f" and str(name).endswith(("p_value", "q_value"))
    is_share = values.dtype.kind == "f" and name == "prevalence"
    write = table.formats.get(name, "{:.2g}".format if is_test else percent if is_share else cell)
    cells = _written(values, write)
    if name not in table.intervals:
        return cells
    lower, upper = (rows[end] for end in table.intervals[name])
    ranges = " (" + _written(lower, write) + " to " + _written(upper, write) + ")"
    return np.where(lower.notna(), cells + ranges, cells)


def _written(values: pd.Series, write: Callable[[Any], str]) -> np.ndarray:
    codes, distinct = pd.factorize(values)
    missing = "–" if values.dtype.kind in "iuf" else ""
    return np.array([*map(write, distinct), missing], dtype=object)[codes]


def _packed(cells: np.ndarray) -> dict[str, Any]:
    """Each distinct text once, since long ids repeat down a table of pairs."""
    codes, texts = pd.factorize(cells)
    return {"texts": texts.tolist(), "codes": codes.tolist()}
