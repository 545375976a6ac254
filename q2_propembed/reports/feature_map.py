"""The maps of an embedding's features, coloured by taxonomy."""

import pandas as pd

from q2_patterns.ordination import axis_names
from q2_patterns.report import Block, Section, Text
from q2_patterns.report.scatter import scatter_widget
from q2_patterns.taxonomy import feature_names, rank_table

TITLE = "Map of the features"
READINGS = {
    "PCoA": "Features that keep the same company lie close together.",
    "t-SNE": "Only near neighbours mean anything: sizes of clusters and gaps between them do not.",
}


def feature_map_section(
    vectors: pd.DataFrame, taxonomy: pd.Series | None, random_state: int = 0, n_jobs: int | str = 1
) -> Section:
    """`vectors` has a row per feature, by id."""
    from q2_propembed.algorithms.feature_map import FEWEST_FEATURES, feature_maps

    if len(vectors) < FEWEST_FEATURES:
        return Section(TITLE, [Text(f"A map needs at least {FEWEST_FEATURES} features.")])
    maps = feature_maps(vectors.to_numpy(), random_state, n_jobs)
    blocks: list[Block] = []
    for (method, reading), drawn in zip(READINGS.items(), maps, strict=True):
        ids = vectors.index[drawn.rows]
        shown = f"All {len(ids):,} features"
        if len(ids) < len(vectors):
            shown = f"{len(ids):,} of {len(vectors):,} features, drawn at random"
        blocks.append(
            scatter_widget(
                f"features-{method.lower()}",
                f"{method} of cosine distances",
                pd.DataFrame(drawn.coordinates, ids, axis_names(drawn.coordinates.shape[1])),
                rank_table(ids, taxonomy),
                proportions=drawn.proportions,
                labels=feature_names(ids, taxonomy),
                densities=False,
                caption=f"{shown}. {reading}",
            )
        )
    return Section(TITLE, blocks)
