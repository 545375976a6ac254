"""Words for the features that lead a result, and for the taxonomy that names them."""

import pandas as pd

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report.naming import from_each_side
from q2_patterns.runtime.messages import listed

NAMED = 4


def named(features: pd.DataFrame, taxonomy: pd.Series | None) -> pd.DataFrame:
    """A table by feature id, with the readable names first."""
    table = features.copy()
    table.insert(0, "name", feature_names(table.index, taxonomy))
    return table


def where_highest(features: pd.DataFrame, how: str = "highest in ") -> str:
    """'A and B (highest in gut), and C (highest in skin)', of the first rows."""
    chosen = features.loc[from_each_side(features["higher_in"], NAMED).index]
    parts = [
        listed(rows["name"]) + (f" ({how}{place})" if place else "")
        for place, rows in chosen.groupby("higher_in", sort=False)
    ]
    return ", ".join(parts[:-1]) + ", and " + parts[-1] if len(parts) > 1 else parts[0]
