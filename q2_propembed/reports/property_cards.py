"""A card for each top property: its direction, the taxa at its two ends, and its pathways."""

import pandas as pd
from qiime2 import MetadataColumn

from q2_patterns.report import Card, Download, Facts, Row, Section, Text, text
from q2_patterns.study.taxonomy import feature_names
from q2_propembed.analyses.agreement import Agreement
from q2_propembed.analyses.associations import Associations
from q2_propembed.analyses.pathways import PathwayCorrelations
from q2_propembed.reports.associations import by_strength
from q2_propembed.reports.findings import pathway_labels

CARDS = 6
PATHWAYS = 3


def card_section(
    leaders: pd.DataFrame,
    ranking: Associations | Agreement | None,
    correlations: PathwayCorrelations | None,
    taxonomy: pd.Series | None,
    pathway_names: MetadataColumn | None,
) -> Section:
    if ranking is not None:
        order, which = by_strength(ranking.properties).index, "most clearly tied to a class"
    elif correlations is not None:
        strength = correlations.links.properties.assign(r=lambda best: -best["r"].abs())
        order, which = strength.sort_values(["q_value", "r"]).index, "that follow a pathway best"
    else:
        order, which = leaders["property"].unique(), "that come first in the embedding"
    leaders = leaders.assign(
        name=leaders["feature"].map(feature_names(leaders["feature"], taxonomy))
    )
    cards = []
    for name in order[:CARDS]:
        facts = {} if ranking is None else {"Direction": _direction(ranking.properties.loc[name])}
        for end, rows in leaders[leaders["property"] == name].groupby("end"):
            facts[f"Taxa at the {end} end"] = ", ".join(rows["name"])
        if correlations is not None:
            facts |= _pathways(correlations, name, pathway_names)
        cards.append(Card(name, [Facts(facts)]))
    introduction = Text(
        f"The properties {which}. Taxa at the high end raise a sample's value, and those at the "
        "low end lower it. They describe the embedding, and need not be common in a given cohort."
    )
    download = Download("leading-taxa.tsv", "The leading taxa of every property (TSV)", leaders)
    return Section("Top properties", [introduction, Row(cards), download])


def _direction(scored: pd.Series) -> str:
    if not scored["higher_in"]:
        return "It points to neither class."
    figures = f"score {text.number(scored['score'])}, {text.p_value(scored['p_value'])}"
    if "stability" in scored:
        figures += f", same sign in {text.percent(scored['stability'])} of resamples"
    if scored["significant"]:
        return f"Higher in {scored['higher_in']} ({figures})."
    return f"Not established. It leans to {scored['higher_in']} ({figures})."


def _pathways(
    correlations: PathwayCorrelations, name: str, names: MetadataColumn | None
) -> dict[str, str]:
    pairs = correlations.links.significant
    pairs = pairs[pairs["property"] == name]
    facts = {}
    for end, found in (("high", pairs[pairs["r"] > 0]), ("low", pairs[pairs["r"] < 0])):
        labels = pathway_labels(found["pathway"].head(PATHWAYS), names)
        listed = [
            f"{label}, r = {text.score(r)}" for label, r in zip(labels, found["r"], strict=False)
        ]
        if len(found) > PATHWAYS:
            listed.append(f"and {len(found) - PATHWAYS:,} more")
        if listed:
            facts[f"Pathways at the {end} end"] = "; ".join(listed)
    return facts or {"Pathways": "No significant one."}
