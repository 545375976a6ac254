"""The sections that show a ranking by Monte Carlo feature selection."""

import pandas as pd

from q2_patterns.report import Answer, Figure, Section, Stat, Stats, Table, Text, plots, text
from q2_patterns.report.network import network_blocks
from q2_patterns.report.run import cautions, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.stats.significance import SIGNIFICANT
from q2_patterns.study.taxonomy import feature_names
from q2_rulemine.analyses.ranking import RankedNetwork

DRAWN_FEATURES = 20
MEANINGS = {
    "importance": "Relative importance: the feature's mean credit in the trees that could use it.",
    "p_value": "The share of label shuffles whose highest value reached this one.",
    "prevalence": "The share of the samples in which the feature is not zero.",
    "higher_in": "The class in which the feature has the highest mean rank.",
}


def mcfs_page(network: RankedNetwork, taxonomy: pd.Series | None) -> list[Section]:
    ranking, record = network.ranking, network.record
    best = feature_names(ranking.index, taxonomy).iloc[0]
    stats = [
        Stat("Stand out", f"{(ranking['p_value'] <= SIGNIFICANT).sum():,}", f"p ≤ {SIGNIFICANT}"),
        Stat("Used by a tree", f"{(ranking['importance'] > 0).sum():,}", f"of {len(ranking):,}"),
    ]
    leader = f" The most important is {best}." if ranking["importance"].iloc[0] > 0 else ""
    return [
        Section("Answer", [Answer(_finding(network) + leader), Stats(stats), *cautions(record)]),
        ranking_section(network, taxonomy),
        network_section(network, taxonomy),
        record_section(record),
    ]


def _finding(network: RankedNetwork) -> str:
    count = (network.ranking["p_value"] <= SIGNIFICANT).sum()
    if count:
        return (
            f"{counted(count, 'feature')} {'stands' if count == 1 else 'stand'} out from what "
            f"shuffled labels of {network.record.column} give (p ≤ {SIGNIFICANT}, corrected for "
            "all features)."
        )
    if (network.null_maxima.size + 1) * SIGNIFICANT < 1:
        return f"With {counted(network.null_maxima.size, 'shuffle')}, no feature can stand out."
    return (
        f"No features stand out from what shuffled labels of {network.record.column} give; the "
        f"closest has {text.p_value(network.ranking['p_value'].min())}."
    )


def ranking_section(network: RankedNetwork, taxonomy: pd.Series | None) -> Section:
    table = network.ranking.copy()
    table.insert(0, "name", feature_names(table.index, taxonomy))
    top = table.head(DRAWN_FEATURES)
    bars = plots.ranked_bars(
        [
            name + " *" * (p <= SIGNIFICANT)
            for name, p in zip(top["name"], top["p_value"], strict=True)
        ],
        top["importance"],
        "relative importance",
        groups=top["higher_in"],
        colors=plots.class_colors(list(network.record.class_sizes)),
        hover=top.index,
    )
    maxima = network.null_maxima
    figure = Figure(
        name="top-features",
        title=f"The top {len(top):,} of {counted(len(table), 'feature')}",
        caption=(
            "Colour gives the class in which a feature is highest, and * marks "
            f"p ≤ {SIGNIFICANT}. The dashed line is the highest importance of any feature in "
            f"{counted(maxima.size, 'shuffle')} of the labels."
        ),
        plot=plots.with_line(bars, "x", maxima.max(), "best by chance"),
        data=top,
        meanings=MEANINGS,
    )
    listing = Table(
        name="ranked-features",
        title="All features",
        data=table,
        shown=["name", "importance", "p_value", "higher_in", "prevalence"],
        hover={"name": "id"},
        meanings=MEANINGS,
    )
    note = Text(
        f"{_finding(network)} Importance is neither abundance nor correlation: it says how much "
        "a feature helped decision trees to predict."
    )
    return Section("Ranked features", [note, figure, listing])


def network_section(network: RankedNetwork, taxonomy: pd.Series | None) -> Section:
    colors = plots.class_colors(list(network.record.class_sizes))
    blocks = network_blocks(network, taxonomy, meanings=MEANINGS, colors=colors)
    return Section("Interdependencies", [Text(network.summary), *blocks])
