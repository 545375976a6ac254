"""What the pages of a PC-corr network and of several combined have in common."""

import pandas as pd

from q2_nonlinear.analyses.networks import PCCorr
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import Block, Caution, Figure, Stat, Text, plots
from q2_patterns.report.design import direction_heading
from q2_patterns.report.naming import from_each_side, where_higher
from q2_patterns.report.network import network_blocks

N_NAMED, N_RANKED = 4, 15
UNCLEAR = "no clear difference"
NETWORK_MEANINGS = {
    "loading": "The loading on the component, on a log scale from -1 to 1.",
    "higher_in": "The class in which the feature is highest, as `associate` gives it, whichever "
    "way its loading points. It is blank unless the feature's own p-value is at most 0.05.",
    "mean_difference": "The mean normalised value in the group of positive loadings, less that in "
    "the other (for a number: above and below its mean). Its sign can differ from the loading's.",
    "abundance": "The mean proportion of a sample's total.",
    "prevalence": "The share of samples that hold the feature.",
    "found_in": "The networks that have this node.",
    "in_network": "Whether the feature has an edge.",
    "frustrated": "Whether the correlation's sign contradicts the loadings of its two ends.",
}
HOW_TO_READ = Text(
    "The network's edges are correlations over all samples together. They partly restate the "
    "outcome, and are not ecological interactions. The nodes' directions are not corrected for the "
    "many features: for taxa to report, use the q-values of `associate` or `explore`."
)


def colors_of(network: PCCorr) -> dict[str, str]:
    return plots.class_colors(list(network.record.class_sizes or network.poles))


def drawing(network: PCCorr, taxonomy: pd.Series | None) -> list[Block]:
    if network.nodes.empty:
        return []
    blocks = network_blocks(
        network,
        taxonomy,
        meanings=NETWORK_MEANINGS,
        colors=colors_of(network),
        uncolored=UNCLEAR,
        also_colored_by=["found_in"] if "found_in" in network.nodes else [],
    )
    if network.labels_by_own_values:
        return blocks
    earlier = (
        "This network comes from an earlier release, where 'higher in' was the direction of the "
        "component. Run `pc-corr` again to label each feature by its own values."
    )
    return [Caution(earlier), *blocks]


def stats(network: PCCorr) -> list[Stat]:
    directions = ", ".join(
        f"{count:,} {direction_heading(network.record)} {place}"
        if place
        else f"{count:,} with {UNCLEAR}"
        for place, count in network.nodes["higher_in"].value_counts().items()
    )
    frustrated = f"{network.edges['frustrated'].sum():,} frustrated"
    return [
        Stat("Features", f"{len(network.nodes):,}", directions),
        Stat("Edges", f"{len(network.edges):,}", frustrated),
    ]


def _by_loading(features: pd.DataFrame) -> pd.DataFrame:
    """The heaviest first."""
    return features.sort_values("loading", key=lambda values: -values.abs(), kind="stable")


def heaviest_named(network: PCCorr, taxonomy: pd.Series | None) -> str:
    """Of the nodes that load most, those whose own values go the way of their loading."""
    top = _by_loading(network.nodes).head(N_RANKED)
    against = top["loading"].gt(0).map({True: network.poles[1], False: network.poles[0]})
    higher_in = top["higher_in"][(top["higher_in"] != against) & (top["higher_in"] != "")]
    if higher_in.empty or not network.labels_by_own_values:
        return ""
    named = from_each_side(higher_in, N_NAMED)
    numeric = network.scan is not None and not network.record.class_sizes
    n_classes = 0 if numeric else len(network.record.class_sizes or network.poles)
    names = feature_names(network.tested.index, taxonomy)
    return f"Of the network's features that weigh most, {where_higher(named, names, n_classes)}."


def loading_figure(network: PCCorr, taxonomy: pd.Series | None) -> Figure:
    # Every feature whose loading is known, with an edge or without.
    features = _by_loading(network.tested if "loading" in network.tested else network.nodes)
    features = features.assign(in_network=features.index.isin(network.nodes.index))
    features.insert(0, "name", feature_names(network.tested.index, taxonomy))
    top = features.head(N_RANKED)
    notes = ["Colours are by each one's own values, whichever way its loading points."]
    if len(top) < len(features):
        notes.append(f"The first {len(top):,} of {len(features):,} are drawn.")
    if alone := (~top["in_network"]).sum():
        notes.append(f"The network lacks {alone:,} of them, for want of a strong correlation.")
    plot = plots.ranked_bars(
        top["name"],
        top["loading"],
        f"scaled loading (positive: towards {network.poles[0]})",
        groups=top["higher_in"].replace("", UNCLEAR),
        colors=colors_of(network),
        hover=top.index,
        legend=direction_heading(network.record),
    )
    return Figure(
        name="loadings",
        title="The features that load most",
        caption=" ".join(notes),
        data=features,
        meanings=NETWORK_MEANINGS,
        plot=plot,
    )
