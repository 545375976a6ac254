"""Maps of an embedding's features, by id."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.linalg.ordination import axis_names
from q2_propembed.algorithms.feature_map import FEWEST_FEATURES, feature_maps
from q2_propembed.analyses.embedding import Embedding


@dataclass(frozen=True)
class LabelledMap:
    method: str
    points: pd.DataFrame  # By id: of a sample of the features, if there are many.
    proportions: np.ndarray | None


def maps_of(embedding: Embedding, random_state: int, n_jobs: int | str) -> list[LabelledMap]:
    """A PCoA and a t-SNE, or none if the features are too few."""
    ids, maps = embedding.frame.index, []
    if ids.size >= FEWEST_FEATURES:
        for drawn in feature_maps(embedding.vectors, random_state, n_jobs):
            axes = axis_names(drawn.coordinates.shape[1])
            points = pd.DataFrame(drawn.coordinates, ids[drawn.rows], axes)
            maps.append(LabelledMap(drawn.method, points, drawn.proportions))
    return maps
