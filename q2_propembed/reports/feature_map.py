"""The maps of an embedding's features, coloured by taxonomy."""

from collections.abc import Sequence

import pandas as pd

from q2_patterns.data.taxonomy import feature_names, rank_table
from q2_patterns.report import Block, Text
from q2_patterns.report.scatter import scatter_widget
from q2_propembed.analyses.feature_map import LabelledMap
from q2_propembed.reports.interpretation_parts import BY_ABUNDANCE

READINGS = {
    "PCoA": f"Features that keep the same company lie close together. {BY_ABUNDANCE}",
    "t-SNE": "Only near neighbours mean anything: sizes of clusters and gaps between them do not.",
}


def map_blocks(
    maps: Sequence[LabelledMap], n_features: int, taxonomy: pd.Series | None
) -> list[Block]:
    if not maps:
        return [Text("There are too few features for a map.")]
    return [_widget(drawn, n_features, taxonomy) for drawn in maps]


def _widget(drawn: LabelledMap, n_features: int, taxonomy: pd.Series | None) -> Block:
    ids, shown = drawn.points.index, f"All {n_features:,} features"
    if ids.size < n_features:
        shown = f"{ids.size:,} of {n_features:,} features, drawn at random"
    return scatter_widget(
        f"features-{drawn.method.lower()}",
        f"{drawn.method} of the features, by the cosine distances of their properties",
        drawn.points,
        rank_table(ids, taxonomy),
        proportions=drawn.proportions,
        labels=feature_names(ids, taxonomy),
        densities=False,
        caption=f"{shown}. {READINGS[drawn.method]}",
    )
