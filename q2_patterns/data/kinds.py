"""What a table's values are, and the normalisation that fits them."""

from enum import Enum

import numpy as np
from scipy import sparse

from q2_patterns.data.normalization import NORMALIZATIONS, are_whole, sample_totals


class ValueKind(str, Enum):
    """Each value is worded for a message, and is stored in models."""

    COUNTS = "counts"
    PROPORTIONS = "proportions"
    PERCENTAGES = "percentages"
    AMOUNTS = "amounts"  # Intensities, concentrations, copies per million.
    PRESENCE = "presence and absence"
    TRANSFORMED = "transformed values"

    @property
    def are_abundances(self) -> bool:
        return self not in (ValueKind.PRESENCE, ValueKind.TRANSFORMED)


# The QIIME 2 types whose values are ready as they are.
KIND_OF_TYPE: dict[str | None, ValueKind] = {
    "PresenceAbsence": ValueKind.PRESENCE,
    "PercentileNormalized": ValueKind.TRANSFORMED,
    "Unconstrained": ValueKind.TRANSFORMED,
}
_WITHOUT_DIVISION = {
    "relative": "none",
    "pqn": "none",
    "log-relative": "log",
    "asinh-relative": "asinh",
}
_ROUNDING = 1.01


def value_kind_of(values: sparse.csr_matrix, table_type: str | None = None) -> ValueKind:
    """Of samples x features. `table_type` is the 'Frequency' of FeatureTable[Frequency]."""
    if table_type in KIND_OF_TYPE:
        return KIND_OF_TYPE[table_type]
    if (values.data < 0).any():
        return ValueKind.TRANSFORMED
    totals = sample_totals(values)
    if totals.max() <= _ROUNDING:
        return ValueKind.PROPORTIONS
    if (values.data == 1).all():
        return ValueKind.PRESENCE
    if are_whole(values.data) and table_type != "Normalized":
        return ValueKind.COUNTS
    # Percentages sum to less where a share was unclassified or filtered out.
    is_percent = totals.max() <= 100 * _ROUNDING and np.median(totals) > 50
    return ValueKind.PERCENTAGES if is_percent else ValueKind.AMOUNTS


def fitting_normalization(name: str, values: sparse.csr_matrix, table_type: str | None) -> str:
    """`name`, less what the table's type says has been done already or cannot be done."""
    if NORMALIZATIONS[name].allows_negatives:
        return name
    if table_type == "Normalized":
        return "none" if (values.data < 0).any() else _WITHOUT_DIVISION.get(name, name)
    return "none" if table_type in KIND_OF_TYPE else name
