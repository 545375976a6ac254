"""Marks the dataclasses that artifacts hold, whose field names are part of a format."""

from dataclasses import Field
from typing import TypeVar

import numpy as np
import pandas as pd

Kind = TypeVar("Kind", bound=type)

_STORED: set[type] = set()


def stored(kind: Kind) -> Kind:
    """Marks a dataclass whose field names are part of a format.

    Parameters
    ----------
    kind : type
        A field may be added to it if it has a default. Any other change needs a migration.

    Returns
    -------
    type
        The same class.
    """
    _STORED.add(kind)
    return kind


def stored_as(name: str) -> dict[str, str]:
    """The `metadata` of a field that artifacts hold under another name than the code's.

    Parameters
    ----------
    name
        What artifacts call the field.

    Returns
    -------
    dict
    """
    return {"stored as": name}


def stored_name(part: Field) -> str:
    """What artifacts call a field.

    Parameters
    ----------
    part
        A field of a stored dataclass.

    Returns
    -------
    str
    """
    return part.metadata.get("stored as", part.name)


def is_stored(kind: type) -> bool:
    """Whether a class is marked `@stored`.

    Parameters
    ----------
    kind
        A dataclass.

    Returns
    -------
    bool
    """
    return kind in _STORED


def require_columns(table: pd.DataFrame, what: str, *columns: str) -> None:
    """Stops if a result's table lacks a column. It is for `__post_init__`.

    Parameters
    ----------
    table : DataFrame
    what : str
        What the rows are, for the message.
    *columns : str
    """
    lacking = [column for column in columns if column not in table.columns]
    if lacking:
        raise ValueError(f"The table of {what} lacks the columns {', '.join(lacking)}.")


def require_finite(what: str, *arrays: np.ndarray) -> None:
    """Stops if a model holds NaN, with which it would call every sample its first class.

    Parameters
    ----------
    what : str
        The model's name, for the message.
    *arrays : ndarray
    """
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError(f"The {what} holds missing or infinite numbers. Fit it again.")
