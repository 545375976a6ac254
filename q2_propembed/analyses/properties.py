"""Samples' properties, and the distances between them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.stored import stored
from q2_patterns.runtime.work import blocks, progress
from q2_patterns.study import Record
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.matching import MatchedStudy, Matches


@stored
@dataclass(frozen=True)
class Properties:
    samples: pd.DataFrame  # By id: a column per property.
    embedding_fingerprint: str
    record: Record

    def __post_init__(self) -> None:
        if self.samples.empty or self.samples.isna().any(axis=None):
            raise ValueError("Every sample needs a value for every property.")


def embed_samples(
    matched: MatchedStudy, embedding: Embedding, normalization: str
) -> tuple[Properties, Matches]:
    """Each sample is the sum of its features' vectors, weighted by transformed abundance."""
    values, matches = matched.abundances(normalization) @ embedding.vectors, matched.matches()
    samples = pd.DataFrame(values, index=matches.samples.index, columns=list(embedding.properties))
    record = matches.record.noting({"normalisation": normalization})
    return Properties(samples, embedding.fingerprint, record), matches


def sample_distances(properties: Properties, metric: str) -> np.ndarray:
    samples = properties.samples
    require_memory(
        3 * 8 * len(samples) ** 2,
        f"The distances between {counted(len(samples), 'sample')}",
        "Embed fewer samples: see `qiime feature-table filter-samples`.",
    )
    at_origin = samples.index[(samples == 0).all(axis="columns")]
    if metric == "cosine" and at_origin.size:
        raise ValueError(
            "Cosine distance is undefined for samples whose properties are all zero. Set `metric` "
            f"to 'euclidean', or remove them: {some_of(at_origin)}."
        )
    points, distances = np.ascontiguousarray(samples), np.empty((len(samples), len(samples)))
    for rows in progress(blocks(len(points), 256), "Distances"):
        band = cdist(points[rows], points[: rows.stop], metric).clip(min=0)
        distances[rows, : rows.stop], distances[: rows.stop, rows] = band, band.T
    np.fill_diagonal(distances, 0)
    return distances
