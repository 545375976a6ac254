"""The maps of an embedding's features, coloured by taxonomy."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from q2_patterns.data.taxonomy import feature_names, rank_table
from q2_patterns.report import Block, Text
from q2_patterns.report.scatter import scatter_widget
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.feature_map import LabelledMap
from q2_propembed.reports.interpretation_parts import BY_ABUNDANCE

READINGS = {
    "PCoA": f"Features that keep the same company lie close together. {BY_ABUNDANCE}",
    "t-SNE": "Only near neighbours mean anything: sizes of clusters and gaps between them do not.",
}


def map_blocks(
    maps: Sequence[LabelledMap], embedding: Embedding, taxonomy: pd.Series | None
) -> list[Block]:
    if not maps:
        return [Text("There are too few features for a map.")]
    return [_widget(drawn, embedding, taxonomy) for drawn in maps]


def _widget(drawn: LabelledMap, embedding: Embedding, taxonomy: pd.Series | None) -> Block:
    n_features = embedding.feature_ids.size
    ids, shown = drawn.points.index, f"All {n_features:,} features"
    if ids.size < n_features:
        shown = f"{ids.size:,} of {n_features:,} features, drawn at random"
    return scatter_widget(
        f"features-{drawn.method.lower()}",
        f"{drawn.method} of the features, by the cosine distances of their properties",
        drawn.points,
        _colorings(ids, embedding, taxonomy),
        proportions=drawn.proportions,
        labels=feature_names(ids, taxonomy),
        densities=False,
        caption=f"{shown}. {READINGS[drawn.method]}",
    )


def _colorings(ids: pd.Index, embedding: Embedding, taxonomy: pd.Series | None) -> pd.DataFrame:
    """The ranks and, where it is known, the abundance that often shapes a map."""
    colorings = rank_table(ids, taxonomy)
    if (table := embedding.training_table) is None:
        return colorings
    shares = pd.Series(table.read_shares, table.feature_ids).reindex(ids)
    return colorings.assign(**{"log10 of mean abundance": np.log10(shares.where(shares > 0))})
