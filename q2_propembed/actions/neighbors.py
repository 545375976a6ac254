"""`find-neighbors` and its page."""

import biom
import pandas as pd
from qiime2.plugin import Float, List, Range, Str

from q2_patterns.plugin.parameters import Argument, Count, Share, Table, normalization_argument
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_propembed.actions.interpret_inputs import INPUTS, own_study
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.neighbors import Neighbors, neighbors_of
from q2_propembed.artifacts.neighbors import PropertyNeighbors
from q2_propembed.examples import interpretation as examples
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
    same_feature_ids: bool = False,
    table_kind: str = "auto",
) -> Neighbors:
    study = own_study(
        embedding, table, table_kind, normalization, missing_samples, same_feature_ids
    )
    return neighbors_of(
        embedding,
        study,
        n_neighbors=n_neighbors,
        n_pairs=n_pairs,
        min_similarity=min_similarity,
        max_correlation=max_correlation,
        min_prevalence=min_prevalence,
        normalization=normalization,
        n_jobs=n_jobs,
    )


def plot_neighbors(
    output_dir: str, neighbors: Neighbors, taxonomy: pd.Series = None, features: list = None
) -> None:
    finding = neighbor_finding(neighbors, taxonomy, features or ())
    write_report(
        output_dir, "Neighbours in property space", finding, plugin="propembed", taxonomy=taxonomy
    )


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
        examples=[examples.find_neighbors_and_pairs],
    )
    registry.visualizer(
        plot_neighbors,
        name="Show neighbours, correlated pairs and synonyms",
        description="Tables of the pairs by name, and the neighbours of the features you ask for.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.look_up_a_feature],
    )
