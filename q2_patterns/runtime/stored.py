"""Marks the dataclasses that artifacts hold, whose field names are part of a format."""

from typing import TypeVar

import numpy as np
import pandas as pd

Kind = TypeVar("Kind", bound=type)

_STORED: set[type] = set()


def stored(kind: Kind) -> Kind:
    """A field may be added if it has a default. Any other change needs a migration."""
    _STORED.add(kind)
    return kind


def is_stored(kind: type) -> bool:
    return kind in _STORED


def require_columns(table: pd.DataFrame, what: str, *columns: str) -> None:
    """For a result's `__post_init__`, which is how its format validates its content."""
    lacking = [column for column in columns if column not in table.columns]
    if lacking:
        raise ValueError(f"The table of {what} lacks the columns {', '.join(lacking)}.")


def require_finite(what: str, *arrays: np.ndarray) -> None:
    """A model that holds NaN would call every sample its first class."""
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError(f"The {what} holds missing or infinite numbers. Fit it again.")
