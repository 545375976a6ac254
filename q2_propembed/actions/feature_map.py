"""Computes the maps of features for the pages that show them."""

import pandas as pd

from q2_patterns.linalg.ordination import axis_names
from q2_patterns.report import Section
from q2_propembed.reports.feature_map import TITLE, map_widget, too_few_features


def mapped_features(
    vectors: pd.DataFrame, taxonomy: pd.Series | None, random_state: int, n_jobs: int | str
) -> Section:
    """`vectors` has a row per feature, by id."""
    from q2_propembed.algorithms.feature_map import FEWEST_FEATURES, feature_maps

    if len(vectors) < FEWEST_FEATURES:
        return too_few_features(FEWEST_FEATURES)
    widgets = []
    for drawn in feature_maps(vectors.to_numpy(), random_state, n_jobs):
        axes = axis_names(drawn.coordinates.shape[1])
        points = pd.DataFrame(drawn.coordinates, vectors.index[drawn.rows], axes)
        widgets.append(map_widget(drawn.method, points, drawn.proportions, len(vectors), taxonomy))
    return Section(TITLE, widgets)
