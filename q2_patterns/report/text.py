"""Numbers as a reader wants them."""

import math
from typing import Any

import numpy as np
import pandas as pd


def number(value: float) -> str:
    """Three significant digits, or a whole number with separators.

    Parameters
    ----------
    value
        Any number; NaN is a dash.

    Returns
    -------
    str
    """
    if not math.isfinite(value):
        return "–" if math.isnan(value) else str(value)
    if abs(value) >= 1000 or value == round(value):
        return f"{value + 0:,.0f}" if abs(value) < 1e12 else f"{value:.3g}"
    return f"{value:#.3g}".rstrip(".")


def score(value: float) -> str:
    """A score between -1 and 1, to two decimals.

    Parameters
    ----------
    value
        NaN is a dash.

    Returns
    -------
    str
    """
    return "–" if math.isnan(value) else f"{round(value, 2) + 0:.2f}"


def percent(share: float) -> str:
    """A share in percent, which never rounds up to all.

    Parameters
    ----------
    share
        From 0 to 1.

    Returns
    -------
    str
    """
    if 0.995 <= share < 1:
        return ">99%"
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"


def p_value(value: float) -> str:
    """As in 'p = 0.012'.

    Parameters
    ----------
    value
        The p-value.

    Returns
    -------
    str
    """
    return f"p = {value:.2g}" if value >= 1e-4 else f"p = {value:.1e}"


def cell(value: Any) -> str:
    """Any value of a table, as its cell shows it.

    Parameters
    ----------
    value
        A number, a truth value or text.

    Returns
    -------
    str
    """
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | float | np.number):
        return number(float(value))
    return "" if pd.isna(value) else str(value)
