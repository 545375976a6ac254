"""Each feature's nearest neighbours in property space, and pairs worth a look."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from q2_patterns.runtime.stored import require_columns, stored
from q2_patterns.study import Record, Study
from q2_propembed.algorithms.neighbors import Pairs, nearest_neighbors, notable_pairs
from q2_propembed.analyses.embedding import Embedding, rows_shared


@dataclass(frozen=True)
class NeighborNotes:
    synonyms: str  # What counted as synonyms, in words.


@stored
@dataclass(frozen=True)
class Neighbors:
    nearest: pd.DataFrame
    # These two need a table.
    correlated: pd.DataFrame | None
    synonyms: pd.DataFrame | None
    fingerprint: str  # Of the embedding.
    record: Record

    def __post_init__(self) -> None:
        require_columns(self.nearest, "neighbours", "feature", "neighbor", "rank", "similarity")
        for pairs in (self.correlated, self.synonyms):
            if pairs is not None:
                require_columns(pairs, "pairs", "feature", "neighbor", "similarity", "spearman")

    @property
    def closest(self) -> pd.DataFrame:
        """Each feature's nearest neighbour, by id."""
        return self.nearest[self.nearest["rank"] == 1].set_index("feature").drop(columns="rank")


def neighbors_of(
    embedding: Embedding,
    study: Study | None,
    *,
    n_neighbors: int,
    n_pairs: int,
    min_similarity: float,
    max_correlation: float,
    min_prevalence: int,
    normalization: str,
    n_jobs: int | str,
) -> Neighbors:
    """With a `study`, also the pairs whose abundances correlate most, and the synonyms."""
    record, correlated, synonyms = Record(), None, None
    if study is not None:
        columns = _common_features(study, embedding, min_prevalence)
        ids, counts = study.feature_ids[columns], study.normalized(normalization)[:, columns]
        vectors = embedding.frame.loc[ids].to_numpy()
        pairs = notable_pairs(vectors, counts, n_pairs, min_similarity, max_correlation, n_jobs)
        correlated, synonyms = (_pair_table(found, ids) for found in pairs)
        rule = f"a cosine of at least {min_similarity:g} and |ρ| of at most {max_correlation:g}"
        record = study.record.noting(
            {
                "features paired": f"{ids.size:,}, each in at least {min_prevalence:,} samples",
                "normalisation for pairs": normalization,
                "synonyms": rule,
            },
            parameters=NeighborNotes(rule),
        )
    record = record.noting({"embedding fingerprint": embedding.fingerprint})
    nearest = _nearest(embedding, n_neighbors, n_jobs)
    return Neighbors(nearest, correlated, synonyms, embedding.fingerprint, record)


def _common_features(study: Study, embedding: Embedding, min_prevalence: int) -> np.ndarray:
    rows_shared(embedding, study.feature_ids, "the table", 2)
    known = pd.Index(study.feature_ids).isin(embedding.feature_ids)
    prevalence = study.counts.getnnz(axis=0) * known
    if (second := np.sort(prevalence)[-2]) < min_prevalence:
        raise ValueError(
            f"Fewer than two of the embedding's features are in {min_prevalence:,} of the table's "
            f"samples. Set `min_prevalence` to {second:,} or less."
        )
    return np.flatnonzero(prevalence >= min_prevalence)


def _pair_table(pairs: Pairs, ids: np.ndarray) -> pd.DataFrame:
    names = {"feature": ids[pairs.first], "neighbor": ids[pairs.second]}
    return pd.DataFrame(names | {"similarity": pairs.similarity, "spearman": pairs.spearman})


def _nearest(embedding: Embedding, n_neighbors: int, n_jobs: int | str) -> pd.DataFrame:
    ids = embedding.feature_ids
    if ids.size < 2:
        raise ValueError("The embedding has only one feature, so it has no neighbours.")
    rows, cosines = nearest_neighbors(embedding.vectors, min(n_neighbors, ids.size - 1), n_jobs)
    return pd.DataFrame(
        {
            "feature": ids.repeat(rows.shape[1]),
            "neighbor": ids[rows.ravel()],
            "rank": np.tile(np.arange(1, rows.shape[1] + 1), ids.size),
            "similarity": cosines.ravel(),
        }
    )
