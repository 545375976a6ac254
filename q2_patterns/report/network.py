"""The viewer of any `Network`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.data.taxonomy import feature_names, lineages, rank_table
from q2_patterns.report.blocks import Block, Details, Download, Table, Text, Widget
from q2_patterns.report.colors import GREY
from q2_patterns.report.design import direction_heading
from q2_patterns.report.escaping import spreadsheet_tsv
from q2_patterns.report.network_layout import spread_layout
from q2_patterns.report.scatter import coloring
from q2_patterns.report.text import cell, percent
from q2_patterns.results.network import Network
from q2_patterns.runtime.messages import counted

MAX_EDGES = 2000
MAX_NODES = 400
MAX_COLORS = 12
# The columns from which an outer node has a group that is more than its links' activity.
OWN_GROUPS = ["pathway", "class"]
END_NAMES = ["source_name", "target_name"]
# The nodes and edges that the page is given, and what its caption says of them.
_Drawn = tuple[pd.DataFrame, pd.DataFrame, str]


def network_blocks(
    network: Network,
    taxonomy: pd.Series | None,
    name: str = "network",
    meanings: Mapping[str, str] | None = None,
    colors: Mapping[str, str] | None = None,
    uncolored: str | None = None,
    formats: Mapping[str, Callable[[Any], str]] | None = None,
    also_colored_by: Sequence[str] = (),
) -> list[Block]:
    """The drawing, with its downloads and tables; for an empty network, a line that says so.

    Parameters
    ----------
    network
        If its edges have a column `activity`, they show it by colour or by dashes.
    taxonomy
        Lineages by feature id.
    name
        What the downloads' names begin with.
    meanings
        Of the columns of nodes and edges.
    colors
        Of the values of `color_by`, from `class_colors`, so that they match the rest of the page.
    uncolored
        What the legend calls the nodes whose `color_by` is blank.
    formats
        As of a `Table`, for the columns of the nodes.
    also_colored_by
        Columns of the nodes that the menu of colours offers beside their ranks.

    Returns
    -------
    list of Block
    """
    if network.nodes.empty:
        return [Text("The network is empty, so there is nothing to draw.")]
    meanings = {
        "source": "The id of one end; of the start, if edges have a direction.",
        "target": "The id of the other end.",
        "source_name": "The source's readable name.",
        "target_name": "The target's readable name.",
        "weight": network.weight_meaning,
        "lineage": "The feature's whole lineage; the columns before it are its ranks.",
        "*": "Further attributes, which the action's help describes.",
        **(meanings or {}),
    }
    names = _node_names(network.nodes, taxonomy)
    nodes = pd.concat([names, network.nodes.drop(columns="name", errors="ignore")], axis="columns")
    filled = nodes.columns[(nodes.notna() & nodes.ne("")).any()]
    shown = list(filled.drop(["feature", "suffix", "layer"], errors="ignore"))
    ranks = _ranks(network.nodes, taxonomy)
    nodes = nodes.join(_with_lineages(ranks, network.nodes, taxonomy), rsuffix="_of_taxon")
    strongest_first = np.argsort(-network.edges["weight"].abs().to_numpy(), kind="stable")
    edges = network.edges.iloc[strongest_first].reset_index(drop=True)
    edges.insert(0, "target_name", names.reindex(edges["target"]).to_numpy())
    edges.insert(0, "source_name", names.reindex(edges["source"]).to_numpy())

    choose = _for_a_ring if _is_outer(nodes).any() else _strongest
    drawn_nodes, drawn_edges, advice = choose(nodes, edges)
    drawn = replace(network, nodes=drawn_nodes, edges=drawn_edges)
    menu = pd.concat(
        [nodes[list(also_colored_by)].rename(columns=_headings(network)), ranks], axis=1
    )
    widget = Widget(
        name=f"{name}-edges",
        title=network.title,
        caption=f"Click a node, or find some by name, to see and save their links. {advice}",
        script="network",
        content=_content(drawn, menu.loc[drawn_nodes.index], colors or {}, uncolored),
        data=edges,
        meanings=meanings,
        downloads=[Download(f"{name}.graphml", "GraphML", replace(network, nodes=nodes).graphml())],
    )
    node_table = Table(
        name=f"{name}-nodes",
        title="Nodes",
        data=_largest_first(nodes, network.size_by),
        shown=shown,
        hover={"name": "id"},
        headers=_headings(network),
        formats={"abundance": percent, **(formats or {})},
        meanings=meanings,
    )
    return [widget, Details(f"The {counted(len(nodes), 'node')} as a table", [node_table])]


def _largest_first(nodes: pd.DataFrame, size_by: str | None) -> pd.DataFrame:
    if not size_by:
        return nodes
    return nodes.sort_values(size_by, key=lambda sizes: -sizes.abs(), kind="stable")


def _headings(network: Network) -> dict[str, str]:
    """What the page calls each column of the nodes."""
    plain = {column: column.replace("_", " ") for column in ["id", *network.nodes]}
    return plain | {"higher_in": direction_heading(network.record)}


def _features(nodes: pd.DataFrame) -> pd.Series:
    own = nodes.index.to_series()
    return nodes["feature"].where(nodes["feature"] != "", own) if "feature" in nodes else own


def _node_names(nodes: pd.DataFrame, taxonomy: pd.Series | None) -> pd.Series:
    features = _features(nodes)
    names = features.map(feature_names(features, taxonomy))
    return (names + nodes["suffix"] if "suffix" in nodes else names).rename("name")


def _ranks(nodes: pd.DataFrame, taxonomy: pd.Series | None) -> pd.DataFrame:
    features = _features(nodes)
    return rank_table(features.unique(), taxonomy).reindex(features).set_axis(nodes.index)


def _with_lineages(
    ranks: pd.DataFrame, nodes: pd.DataFrame, taxonomy: pd.Series | None
) -> pd.DataFrame:
    if ranks.columns.empty:
        return ranks
    features = _features(nodes)
    texts = features.map(lineages(features.unique(), taxonomy))
    return ranks.assign(lineage=texts.where((texts != features) | ranks.notna().any(axis=1)))


def _strongest(nodes: pd.DataFrame, edges: pd.DataFrame) -> _Drawn:
    """As many of the sorted edges as can be drawn, their nodes, then nodes that have no edge."""
    ends = edges[["source", "target"]].head(MAX_EDGES).to_numpy().ravel()
    nodes_so_far = np.cumsum(~pd.Index(ends).duplicated())[1::2]
    drawn = edges.head(int((nodes_so_far <= MAX_NODES).sum()))
    kept = nodes.index.isin(ends[: 2 * len(drawn)])
    alone = ~(nodes.index.isin(edges["source"]) | nodes.index.isin(edges["target"]))
    kept |= alone & (np.cumsum(alone) <= MAX_NODES - kept.sum())
    advice = "Drag to move, and zoom in for more names."
    if len(drawn) < len(edges) or not kept.all():
        advice += (
            f" The strongest {len(drawn):,} of {counted(len(edges), 'edge')} are drawn, with "
            f"{kept.sum():,} of {counted(len(nodes), 'node')}; the downloads TSV and GraphML hold "
            "them all."
        )
    return nodes[kept], drawn, advice


def _for_a_ring(nodes: pd.DataFrame, edges: pd.DataFrame) -> _Drawn:
    """The page chooses among all nodes, and its pies count every link between the two layers."""
    outer = nodes.index[_is_outer(nodes)]
    is_within = edges["source"].isin(outer) == edges["target"].isin(outer)
    advice = "A ring holds as many nodes as can be named in print; TSV and GraphML hold them all."
    if is_within.sum() > MAX_EDGES:
        advice += f" Of the edges within a ring, only the strongest {MAX_EDGES:,} can be drawn."
    return nodes, edges[~is_within | (is_within.cumsum() <= MAX_EDGES)], advice


def _is_outer(nodes: pd.DataFrame) -> np.ndarray:
    return (nodes["layer"] == 2).to_numpy() if "layer" in nodes else np.zeros(len(nodes), bool)


def _content(
    network: Network, menu: pd.DataFrame, colors: Mapping[str, str], uncolored: str | None
) -> dict[str, object]:
    nodes, edges, headings = network.nodes, network.edges, _headings(network)
    colorings = [
        coloring(str(heading), values, MAX_COLORS)
        for heading, values in menu.dropna(axis=1, how="all").items()
    ]
    if network.color_by:
        first = coloring(headings[network.color_by], nodes[network.color_by], MAX_COLORS)
        if any(level in colors for level in first["levels"]):
            first["colors"] = [colors.get(name, GREY) for name in first["levels"][first["common"]]]
        colorings.insert(0, first | {"uncolored": uncolored})

    outer = _is_outer(nodes)
    activities = coloring("activity", edges["activity"]) if "activity" in edges else None
    groups = sections = places = None
    if outer.any():  # Only the page knows a ring's width, and so how many of its nodes have room.
        groups = coloring("group", nodes["group"].where(outer), MAX_COLORS)
        sections = groups["codes"]
        # Other groups sum up the activities of all taxa, and would hide each taxon's own.
        if activities and not nodes[outer].filter(OWN_GROUPS).fillna("").ne("").any(axis=None):
            groups = None
    else:
        places = spread_layout(nodes.index, edges)
    sizes = nodes[network.size_by].abs().fillna(0) if network.size_by else np.zeros(len(nodes))
    details = nodes.drop(columns=["name", "feature", "suffix", "lineage"], errors="ignore")
    return {
        "directed": network.directed,
        "weightMeaning": network.weight_meaning,
        "sizeMeaning": (network.size_by or "").replace("_", " "),
        "names": nodes["name"],
        "details": [
            [(headings.get(key, key), cell(value)) for key, value in row.items() if cell(value)]
            for row in details.reset_index().to_dict("records")
        ],
        "places": places,
        "sizes": sizes / (sizes.max() or 1),
        "colorings": colorings,
        "isRing": outer.any(),
        "outer": outer,
        "groups": groups,
        "sections": sections,
        "rims": colorings[0] if outer.any() and network.color_by else None,
        "sources": nodes.index.get_indexer(edges["source"]),
        "targets": nodes.index.get_indexer(edges["target"]),
        "weights": edges["weight"],
        "activities": activities,
        # A page on disk cannot read its own downloads, to cut them down to what is shown.
        "tsv": spreadsheet_tsv(edges),
        "graphml": replace(network, edges=edges.drop(columns=END_NAMES)).graphml(),
        "dashed": edges["frustrated"].eq(True) if "frustrated" in edges else [False] * len(edges),
    }
