"""A card for each top property: its direction, the taxa at its two ends, and its pathways."""

import numpy as np
import pandas as pd
from qiime2 import MetadataColumn

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import (
    Block,
    Card,
    Details,
    Download,
    Facts,
    Row,
    Section,
    Table,
    Text,
    text,
)
from q2_patterns.report.naming import gap_note
from q2_patterns.runtime.messages import counted
from q2_propembed.analyses.agreement import CohortAgreement
from q2_propembed.analyses.associations import AssociationScores
from q2_propembed.analyses.pathways import PathwayCorrelations
from q2_propembed.reports.drivers import by_strength, drivers_of, more_and_less
from q2_propembed.reports.interpretation_parts import MEANINGS, pathway_labels

CARDS = 4
CONTRIBUTORS = "Top contributors"
FACTS = ["Higher in", CONTRIBUTORS, "High end", "Low end", "Pathways"]
TAXA, PATHWAYS = 3, 2


def card_section(
    leaders: pd.DataFrame,
    ranking: AssociationScores | CohortAgreement | None,
    correlations: PathwayCorrelations | None,
    taxonomy: pd.Series | None,
    pathway_names: MetadataColumn | None,
    feature_ids: np.ndarray | None = None,
) -> Section:
    """`feature_ids` are all that the page names, where other parts of it name more than these."""
    shown = CARDS
    if ranking is not None:
        ranked = by_strength(ranking.properties)
        order, shown = ranked.index, min(CARDS, ranked["significant"].sum())
        which = "that differ most clearly" if shown else "that come closest to differing"
    elif correlations is not None:
        strength = correlations.links.properties.assign(r=lambda best: -best["r"].abs())
        order, which = strength.sort_values(["q_value", "r"]).index, "that follow a pathway best"
    else:
        order, which = leaders["property"].unique(), "that come first in the embedding"
    leaders = leaders.assign(
        name=leaders["feature"].map(feature_names(leaders["feature"], taxonomy))
    )
    facts_of = {}
    for name, ends in leaders.groupby("property", sort=False):
        facts = {} if ranking is None else _direction(ranking, name, taxonomy)
        for end, rows in ends.groupby("end"):
            facts[f"{end.capitalize()} end"] = ", ".join(rows["name"].head(TAXA))
        if correlations is not None:
            facts["Pathways"] = _pathways(correlations, name, pathway_names)
        facts_of[name] = facts
    top = order[: max(shown, 1)]
    cards = [Card(name, [Facts(facts_of[name])]) for name in top]
    introduction = (
        f"These are the properties {which}. A property's two ends are the features with its "
        "highest and lowest values. They say what it stands for in the embedding, and may be rare "
        "in your samples."
    )
    if any(CONTRIBUTORS in facts_of[name] for name in top):
        introduction += " For what differs in your samples, quote the top contributors."
    if correlations is not None:
        introduction += " A pathway goes with the high end if r is above 0, and else with the low."
    more: list[Block] = [
        _all_cards(facts_of, list(order)),
        Download("leading-taxa.tsv", "The two ends of every property (TSV)", leaders),
    ]
    named = leaders["feature"]
    if ranking is not None and ranking.drivers is not None:
        named = pd.concat([named, ranking.drivers["feature"]])
        drivers = ranking.drivers.assign(
            name=ranking.drivers["feature"].map(feature_names(named, taxonomy))
        )
        more.append(
            Download("all-drivers.tsv", "The features behind every property (TSV)", drivers)
        )
    more += gap_note(named if feature_ids is None else feature_ids, taxonomy)
    return Section("Top properties", [Text(introduction), Row(cards), *more])


def _all_cards(facts_of: dict[str, dict[str, str]], names: list[str]) -> Details:
    rows = pd.DataFrame([facts_of[name] for name in names], pd.Index(names, name="property"))
    table = Table(
        name="property-cards",
        title="Every property",
        caption="Search for a taxon or a pathway to find its properties.",
        data=rows.filter(FACTS).fillna(""),
        meanings=MEANINGS | {"*": "As on the cards above."},
    )
    return Details(f"The cards of all {counted(len(names), 'property', 'properties')}", [table])


def _direction(
    ranking: AssociationScores | CohortAgreement, name: str, taxonomy: pd.Series | None
) -> dict[str, str]:
    scored = ranking.properties.loc[name]
    side, p_value = scored["higher_in"], text.p_value(scored["p_value"])
    if not scored["significant"]:
        return {"Higher in": f"neither, clearly ({p_value})"}
    facts = {"Higher in": f"{side} ({p_value})"}
    if not (drivers := drivers_of(ranking, name, taxonomy)).empty:
        facts[CONTRIBUTORS] = more_and_less(drivers, side)
    return facts


def _pathways(correlations: PathwayCorrelations, name: str, names: MetadataColumn | None) -> str:
    pairs = correlations.links.significant
    pairs = pairs[pairs["property"] == name]
    labels = pathway_labels(pairs["pathway"].head(PATHWAYS), names)
    linked = [f"{label}, r = {text.score(r)}" for label, r in zip(labels, pairs["r"], strict=False)]
    if len(pairs) > PATHWAYS:
        linked.append(f"and {len(pairs) - PATHWAYS:,} more")
    return "; ".join(linked) or "none is clear"
