"""The maps of an embedding's features, coloured by taxonomy."""

import numpy as np
import pandas as pd

from q2_patterns.report import Block, Section, Text
from q2_patterns.report.scatter import scatter_widget
from q2_patterns.study.taxonomy import feature_names, rank_table

TITLE = "Map of the features"
READINGS = {
    "PCoA": "Features that keep the same company lie close together.",
    "t-SNE": "Only near neighbours mean anything: sizes of clusters and gaps between them do not.",
}


def map_widget(
    method: str,
    points: pd.DataFrame,
    proportions: np.ndarray | None,
    n_features: int,
    taxonomy: pd.Series | None,
) -> Block:
    shown = f"All {n_features:,} features"
    if len(points) < n_features:
        shown = f"{len(points):,} of {n_features:,} features, drawn at random"
    return scatter_widget(
        f"features-{method.lower()}",
        f"{method} of cosine distances",
        points,
        rank_table(points.index, taxonomy),
        proportions=proportions,
        labels=feature_names(points.index, taxonomy),
        densities=False,
        caption=f"{shown}. {READINGS[method]}",
    )


def too_few_features(fewest: int) -> Section:
    return Section(TITLE, [Text(f"A map needs at least {fewest} features.")])
