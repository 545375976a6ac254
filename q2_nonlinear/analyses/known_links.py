"""Finds measured pairs in a table of what organisms consume and produce."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from q2_nonlinear.analyses.metabolites import ACTIVITIES, listed_genera, microbial_records
from q2_patterns.data.taxonomy import lineages

# As in 'C00246_Butyrate', '-_SDMA' and 'HMDB0000039: butyrate'.
_DATABASE_ID = re.compile(r"^(c\d{5}|hmdb\d+|-)[_: ]+")
# As in 'butyrate (4:0)', and the star that marks a tentative name.
_REMARK = re.compile(r"(\s+\(.*\)|(?<=[a-z]{4})\([^()]*\))?\**$")
_HAND = re.compile(r"^(dl|d|l)-")
# The short acids go by two names each.
_SAME_ACID = {
    "propionate": "propanoate",
    "butanoate": "butyrate",
    "pentanoate": "valerate",
    "hexanoate": "caproate",
    "caprylate": "octanoate",
    "caprate": "decanoate",
}


@dataclass(frozen=True)
class KnownLinks:
    activities: pd.Series  # By feature and other feature, as in 'consumption, production'.
    # How many of the features of each table the interactions name.
    n_features: int
    n_other_features: int


def known_links(
    feature_ids: Iterable[str],
    other_ids: Iterable[str],
    interactions: pd.DataFrame,
    taxonomy: pd.Series | None,
) -> KnownLinks:
    """Taxa are matched by genus, and compounds by name."""
    records = microbial_records(interactions)
    listed = set(records["genus"])
    genera = pd.DataFrame(
        [
            (feature, genus)
            for feature, lineage in lineages(feature_ids, taxonomy).items()
            for genus in listed_genera(lineage, listed)
        ],
        columns=["feature", "genus"],
    )
    compounds = _compounds(other_ids, "other_feature").merge(
        _compounds(records["metabolite"].unique(), "metabolite"), on="compound"
    )
    hands = compounds[["hand_x", "hand_y"]]
    # 'Lactate' may be either form, but D-alanine is not L-alanine.
    compounds = compounds[(hands["hand_x"] == hands["hand_y"]) | (hands == "").any(axis="columns")]
    found = genera.merge(records, on="genus").merge(compounds, on="metabolite")
    activities = found.groupby(["feature", "other_feature"])["activity"].agg(
        lambda own: ", ".join(activity for activity in ACTIVITIES if activity in set(own))
    )
    return KnownLinks(activities, genera["feature"].nunique(), compounds["other_feature"].nunique())


def _compounds(names: Iterable[str], column: str) -> pd.DataFrame:
    rows = [(name, *_compound(name)) for name in names]
    return pd.DataFrame(rows, columns=[column, "hand", "compound"])


def _compound(name: str) -> tuple[str, str]:
    """Its hand ('d', 'l' or none), and a spelling that an acid shares with its salt."""
    name = _REMARK.sub("", _DATABASE_ID.sub("", name.strip().casefold()), count=1)
    hand = found[1].replace("dl", "") if (found := _HAND.match(name)) else ""
    letters = re.sub(r"[\W_]", "", _HAND.sub("", name))
    salt = re.sub("icacid$", "ate", letters)
    return hand, _SAME_ACID.get(salt, salt)
