"""The features behind a property's difference between classes, in words and as a figure."""

import numpy as np
import pandas as pd

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import Figure
from q2_patterns.report.plots import ranked_bars
from q2_patterns.runtime.messages import listed
from q2_propembed.analyses.agreement import CohortAgreement
from q2_propembed.analyses.associations import AssociationScores
from q2_propembed.reports.interpretation_parts import MEANINGS

NAMED, DRAWN = 3, 10
# A page's answer begins with a count of properties, so it says what they are.
WHAT_THEY_ARE = " (summaries of features that occur together)"
COLUMNS = MEANINGS | {
    "higher_in": "The class in which the feature itself is more abundant.",
    "q_value": "Of a rank test of the feature on its own.",
    "contribution": "Its part of the classes' difference in the property, in standard deviations.",
}


def by_strength(properties: pd.DataFrame) -> pd.DataFrame:
    """The significant ones first, and each kind by its rank test."""
    return properties.iloc[np.lexsort((-properties["z"].abs(), ~properties["significant"]))]


def drivers_of(
    result: AssociationScores | CohortAgreement, name: str, taxonomy: pd.Series | None
) -> pd.DataFrame:
    """Those of one property, the largest first and named. It is empty if none are known."""
    if result.drivers is None:
        return pd.DataFrame()
    drivers = result.drivers[result.drivers["property"] == name].head(DRAWN).reset_index(drop=True)
    return drivers.assign(name=drivers["feature"].map(feature_names(drivers["feature"], taxonomy)))


def more_and_less(drivers: pd.DataFrame, side: str) -> str:
    """As in 'more Blautia and Dorea, and less Roseburia', for the class `side`."""
    first = drivers.head(NAMED)
    is_more = first["higher_in"] == side
    ways = {"more": first["name"][is_more], "less": first["name"][~is_more]}
    return ", and ".join(f"{way} {listed(names)}" for way, names in ways.items() if len(names))


def count_sentence(found: int, total: int, one: str, several: str) -> str:
    verb = one if found == 1 else several
    return f"Of {total:,} properties{WHAT_THEY_ARE}, {found:,} {verb}"


def strongest_sentence(top: pd.Series, drivers: pd.DataFrame) -> str:
    side = top["higher_in"]
    sentence = f"The clearest, {top.name}, is higher in {side}"
    return sentence + (
        "." if drivers.empty else f", whose samples have {more_and_less(drivers, side)}."
    )


def driver_figure(drivers: pd.DataFrame, colors: dict[str, str], where: str = "") -> Figure:
    name = drivers["property"].iloc[0]
    return Figure(
        name="drivers",
        title=f"The features behind {name}",
        caption=f"Of the features that differ on their own (q ≤ 0.05), these add most{where}.",
        plot=ranked_bars(
            drivers["name"],
            drivers["contribution"],
            "part of the difference (standard deviations)",
            groups=drivers["higher_in"],
            colors=colors,
            hover=drivers["feature"],
            legend="more abundant in",
        ),
        data=drivers,
        meanings=COLUMNS,
    )
