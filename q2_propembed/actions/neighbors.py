"""`find-neighbors` and its page."""

from typing import Any

import biom
import numpy as np
import pandas as pd
from qiime2.plugin import Float, List, Range, Str

from q2_patterns.plugin.examples import example_table, example_taxonomy, run_example, show_example
from q2_patterns.plugin.parameters import Argument, Count, Share, Table, normalization_argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Record, Study, open_study
from q2_propembed.actions.interpret_inputs import INPUTS, rows_shared
from q2_propembed.algorithms.neighbors import Pairs, nearest_neighbors, notable_pairs
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.artifacts.neighbors import Neighbors, PropertyNeighbors
from q2_propembed.examples.embedding import example_embedding
from q2_propembed.reports.findings import page_of
from q2_propembed.reports.neighbors import neighbor_finding


@single_blas_thread
def find_neighbors(
    embedding: Embedding,
    table: biom.Table = None,
    n_neighbors: int = 10,
    n_pairs: int = 100,
    min_similarity: float = 0.8,
    max_correlation: float = 0.1,
    min_prevalence: int = 10,
    normalization: str = "relative",
    missing_samples: str = "error",
    n_jobs: int = 1,
) -> Neighbors:
    record, correlated, synonyms = Record(), None, None
    if table is not None:
        study = open_study(table, normalization=normalization, missing_samples=missing_samples)
        columns = _common_features(study, embedding, min_prevalence)
        ids, counts = study.feature_ids[columns], study.normalized(normalization)[:, columns]
        vectors = embedding.frame.loc[ids].to_numpy()
        pairs = notable_pairs(vectors, counts, n_pairs, min_similarity, max_correlation, n_jobs)
        correlated, synonyms = (_pair_table(found, ids) for found in pairs)
        record = study.record.noting(
            {
                "features paired": f"{ids.size:,}, each in at least {min_prevalence:,} samples",
                "normalisation for pairs": normalization,
                "synonyms": f"cosine at least {min_similarity:g}, |ρ| at most {max_correlation:g}",
            }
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


def _nearest(embedding: Embedding, n_neighbors: int, n_jobs: int) -> pd.DataFrame:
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


def plot_neighbors(
    output_dir: str, neighbors: Neighbors, taxonomy: pd.Series = None, features: list = None
) -> None:
    finding = neighbor_finding(neighbors, taxonomy, features or ())
    write_page(output_dir, "Neighbours in property space", page_of(finding))


def _example_neighbors(use: Any) -> Any:
    inputs = {"embedding": example_embedding(use), "table": example_table(use)}
    return run_example(use, "propembed", "find_neighbors", "neighbors", **inputs)[0]


def find_neighbors_and_pairs(use: Any) -> None:
    _example_neighbors(use).assert_output_type("PropertyNeighbors")


def look_up_a_feature(use: Any) -> None:
    inputs = {"neighbors": _example_neighbors(use), "taxonomy": example_taxonomy(use)}
    show_example(use, "propembed", "plot_neighbors", features=["F05"], **inputs)


ARGUMENTS = INPUTS | {
    "table": Argument(
        Table,
        "The table that the embedding was trained on, or another with its feature ids. It gives "
        "the most correlated pairs, and the synonyms.",
    ),
    "n_neighbors": Argument(Count, "How many neighbours to keep for each feature."),
    "n_pairs": Argument(Count, "How many correlated pairs, and how many synonyms, to keep."),
    "min_similarity": Argument(
        Float % Range(-1, 1, inclusive_end=True), "The lowest cosine similarity of synonyms."
    ),
    "max_correlation": Argument(Share, "The largest absolute Spearman correlation of synonyms."),
    "min_prevalence": Argument(Count, "Only features in at least this many samples are paired."),
    "normalization": normalization_argument(["relative", "none"]),
    "neighbors": Argument(PropertyNeighbors, "The result of `find-neighbors`."),
    "features": Argument(
        List[Str], "Features whose neighbours to show: ids, or words from their lineages."
    ),
}


def register(registry: Registry) -> None:
    registry.method(
        find_neighbors,
        name="Find neighbours, correlated pairs and synonyms",
        description=(
            "Lists each feature's nearest neighbours by the cosine of their properties. With a "
            "table, also the pairs whose abundances correlate most, and synonyms: pairs that keep "
            "the same company although their abundances do not correlate."
        ),
        arguments=ARGUMENTS,
        outputs={"neighbors": Argument(PropertyNeighbors, "The neighbours and the pairs.")},
        citations=["tataru2020"],
        examples=[find_neighbors_and_pairs],
    )
    registry.visualizer(
        plot_neighbors,
        name="Show neighbours, correlated pairs and synonyms",
        description="Tables of the pairs by name, and the neighbours of the features you ask for.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[look_up_a_feature],
    )
