"""Thresholds short enough to print whole, so that a rule applied by hand agrees with `predict`."""

from decimal import Decimal

import numpy as np

from q2_patterns.models.columns import SortedColumns
from q2_rulemine.algorithms.rule_list import Condition


def shortest_between(low: float, high: float) -> float | None:
    """The number with the fewest digits strictly between two others, and nearest their middle."""
    if low < 0 < high:
        return 0.0
    middle = Decimal(repr(low + (high - low) / 2))
    rounded = (float(round(middle, digits - middle.adjusted())) for digits in range(17))
    return next((number for number in rounded if low < number < high), None)


def shortened(condition: Condition, columns: SortedColumns) -> Condition:
    """Moves a threshold from a sample's value into the gap beside it, which parts samples alike.

    It stays at zero, for 'absent' and 'present', and between neighbouring whole numbers.
    """
    feature, operator, own = condition
    values = columns.values[columns.starts[feature] : columns.starts[feature + 1]]
    cut = int(np.searchsorted(values, own, side="left" if operator == ">=" else "right"))
    low, high = float(values[cut - 1]) if cut else 0.0, float(values[min(cut, values.size - 1)])
    if own == 0 or (high - low == 1 and low.is_integer()):
        return condition
    short = shortest_between(low, high)
    return condition if short is None else condition._replace(threshold=short)
