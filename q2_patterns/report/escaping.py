"""Keeps users' text from being read as markup by plotly, or as a formula by a spreadsheet."""

import html
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from q2_patterns.report.colors import GroupColor

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_OUR_TEMPLATES = ("hovertemplate", "texttemplate")
_CODE = re.compile(r"(?<![\w`])`([\w-][^`\n]*)`(?![\w`])")
_STATISTIC = re.compile(r"\b[pqr] (?:[=≤]|&lt;|&gt;) -?\d+(?:\.\d+)?(?:e-\d+)?")


def with_code(sentence: str) -> Markup:
    """A sentence as HTML, with what it holds in backticks set as code, and 'p = 0.01' unbroken.

    Parameters
    ----------
    sentence
        Plain text, all of which is escaped.

    Returns
    -------
    markupsafe.Markup
    """
    unbroken = _STATISTIC.sub(r'<span class="unbroken">\g<0></span>', html.escape(sentence))
    return Markup(_CODE.sub(r"<code>\1</code>", unbroken))


def spreadsheet_tsv(table: pd.DataFrame) -> str:
    """TSV in which text that would start a formula has an apostrophe before it.

    Parameters
    ----------
    table
        Its index is left out.

    Returns
    -------
    str
    """
    header = [_inert(str(name)) for name in table.columns]
    table = table.set_axis(range(table.shape[1]), axis="columns")
    for place, values in table.select_dtypes(exclude=["number", "bool"]).items():
        table[place] = values.astype(object).map(_inert)
    return table.to_csv(sep="\t", index=False, header=header, lineterminator="\n")


def metadata_tsv(table: pd.DataFrame) -> str:
    """A metadata file for QIIME 2. Only the ids are left as they are, since they must match.

    Parameters
    ----------
    table
        Indexed by id. Its columns of floats are numeric, and the others categorical.

    Returns
    -------
    str
    """
    kinds = ["numeric" if dtype.kind == "f" else "categorical" for dtype in table.dtypes]
    cells = pd.DataFrame([kinds, *table.to_numpy(dtype=object)], ["#q2:types", *table.index])
    cells = cells.apply(lambda values: values.map(_inert))
    header = [_inert(name) for name in table.columns]
    return cells.to_csv(sep="\t", index_label="id", header=header, lineterminator="\n")


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def plain(value: Any, escape: bool = False) -> Any:
    """A value in JSON's types. A `GroupColor` becomes the group that it stands for.

    Parameters
    ----------
    value
        Dictionaries, lists and arrays, of text and numbers.
    escape
        Whether text is escaped, so that plotly shows it as typed.

    Returns
    -------
    object
    """
    if isinstance(value, GroupColor):
        return {"group": value.group, "among": list(value.among), "opacity": value.opacity}
    if isinstance(value, str):
        return html.escape(value, quote=False) if escape and type(value) is not Markup else value
    if isinstance(value, Mapping):
        return {k: plain(v, escape and k not in _OUR_TEMPLATES) for k, v in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return plain(value.tolist(), escape)
    if isinstance(value, list | tuple | range):
        return [plain(item, escape) for item in value]
    if isinstance(value, float):
        return float(f"{value:.7g}") if math.isfinite(value) else None
    return value
