"""The page of a ranking by Monte Carlo feature selection."""

import pandas as pd

from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.design.significance import SIGNIFICANT
from q2_patterns.report import Block, Figure, Finding, Section, Stat, Text, plots, text
from q2_patterns.report.design import allowing_for, cannot_tell, hardly_tells
from q2_patterns.report.network import network_blocks
from q2_patterns.runtime.messages import counted
from q2_rulemine.analyses.ranking import RankedNetwork, RankingParameters
from q2_rulemine.reports import rankings
from q2_rulemine.reports.wording import directions, first_few, named

MEANINGS = rankings.MEANINGS | {
    "importance": "Relative importance: the feature's mean credit in the trees that could use it.",
    "p_value": "The share of label shuffles whose highest value reached this one.",
    "unadjusted_importance": "The importance when the confounders are ignored.",
}


def ranking_finding(network: RankedNetwork, taxonomy: pd.Series | None) -> Finding:
    table, record = named(network.ranking, taxonomy), network.record
    listing = rankings.features_table(
        "ranked-features", "their importance in MCFS", table, record, MEANINGS
    )
    n_used = (table["importance"] > 0).sum()
    colors = plots.class_colors(list(record.class_sizes))
    links = network_blocks(
        network, taxonomy, meanings=MEANINGS, colors=colors, formats=listing.formats
    )
    parameters = record.typed(RankingParameters)
    return Finding(
        title="The most useful features",
        answer=_answer(network, table),
        record=record,
        stats=[
            Stat("Stand out", f"{len(network.standing_out):,}", f"p ≤ {SIGNIFICANT}"),
            Stat("Used by a tree", f"{n_used:,}", f"of {record.n_features or len(table):,}"),
        ],
        lead=[_top_features(network, table)],
        trust=[*_without_confounders(table), Text(rankings.OTHER_ORDER)],
        details=[
            Section("Every feature's importance", [listing]),
            Section("Features that trees use together", [Text(network.summary), *links]),
        ],
        methods=(
            "Features were ranked by Monte Carlo feature selection [@draminski2008] on "
            f"{NORMALIZATIONS[parameters.normalization].description}, with "
            f"{parameters.trees}. Family-wise p-values came from the highest importance in each "
            f"of {parameters.shuffles}. The random seed was {parameters.random_state}."
        ),
    )


def _answer(network: RankedNetwork, table: pd.DataFrame) -> str:
    record, found = network.record, table.loc[network.standing_out.index]
    about = f"{record.column}{allowing_for(record)}"
    n_classes = len(record.class_sizes)
    if len(found):
        return (
            f"{counted(len(found), 'feature stands', 'features stand')} out for {about} "
            f"(p ≤ {SIGNIFICANT}, corrected for all features). {directions(found, n_classes)}."
        )
    if not table["importance"].any():
        return f"No tree could use any feature for {about}, so none can stand out."
    best = f"The most useful feature for {about} is {table['name'].iloc[0]}."
    if hardly_tells(record):
        return f"{best} {cannot_tell(record)}"
    if (network.null_maxima.size + 1) * SIGNIFICANT < 1:
        shuffles = counted(network.null_maxima.size, "shuffle")
        return f"{best} With {shuffles}, no feature can stand out: raise `permutations`."
    return (
        f"No single feature stands out from chance for {about}. The closest is "
        f"{table['name'].iloc[0]} ({text.p_value(table['p_value'].iloc[0])})."
    )


def _top_features(network: RankedNetwork, table: pd.DataFrame) -> Figure:
    top, maxima = table.head(rankings.OFFERED_FEATURES), network.null_maxima
    stars = [" *" if p <= SIGNIFICANT else "" for p in top["p_value"]]
    bars = rankings.importance_bars(top, "relative importance", network.record, stars)
    starred = f" * marks p ≤ {SIGNIFICANT}." if any(stars) else ""
    return Figure(
        name="top-features",
        title=f"The most useful features for {network.record.column}, by MCFS",
        caption=(
            "Importance is neither abundance nor correlation: it says how much a feature helped "
            f"decision trees to predict.{starred} The dashed line is the highest importance of any "
            f"feature in {counted(maxima.size, 'shuffle')} of the labels."
        ),
        plot=plots.with_line(bars, "x", maxima.max(), "best by chance"),
        data=top,
        meanings=MEANINGS,
    )


def _without_confounders(table: pd.DataFrame) -> list[Block]:
    if "unadjusted_importance" not in table:
        return []
    top = table.head(rankings.DRAWN_FEATURES).index
    ignoring = table.nlargest(len(top), "unadjusted_importance")
    others = ignoring.loc[~ignoring.index.isin(top), "name"]
    note = (
        f"Without the confounders, the ranking would keep {len(top) - len(others)} of its top "
        f"{len(top)} features."
    )
    if len(others):
        note += f" It would add {first_few(others)}, which may only follow the confounders."
    return [Text(note)]
