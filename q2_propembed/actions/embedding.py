"""Trains an embedding, and shows it."""

import biom
import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2.plugin import Float, Int, Range

from q2_patterns.plugin.parameters import Argument, Count, Positive, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question, open_study
from q2_propembed.actions.arguments import ARGUMENTS
from q2_propembed.actions.steps import warn_of
from q2_propembed.algorithms.vocabulary import (
    FEWEST_FEATURES,
    WEIGHTINGS,
)
from q2_propembed.analyses.embedding import (
    Embedding,
    trained_embedding,
)
from q2_propembed.analyses.feature_map import maps_of
from q2_propembed.artifacts.embedding import PropertyEmbedding
from q2_propembed.examples import embedding as examples
from q2_propembed.reports.embedding import embedding_finding


@single_blas_thread
def train_embedding(
    table: biom.Table,
    sequences: pd.Series = None,
    dimensions: int = 100,
    weighting: str = "harmonic",
    min_prevalence: int = 10,
    max_features: int = 50_000,
    x_max: float = 100.0,
    alpha: float = 0.75,
    tolerance: float = 0.01,
    max_sweeps: int = 50,
    missing_samples: str = "error",
    random_state: int = 0,
    n_jobs: int = 1,
    table_kind: str = "auto",
) -> Embedding:
    study = open_study(Dataset.of(table, table_kind), Question(missing_samples=missing_samples))
    embedding = trained_embedding(
        study,
        sequences,
        dimensions=dimensions,
        weighting=weighting,
        min_prevalence=min_prevalence,
        max_features=max_features,
        x_max=x_max,
        alpha=alpha,
        tolerance=tolerance,
        max_sweeps=max_sweeps,
        random_state=random_state,
        n_jobs=n_jobs,
    )
    warn_of(embedding.record)
    return embedding


def plot_embedding(
    output_dir: str,
    embedding: Embedding,
    taxonomy: pd.Series = None,
    random_state: int = 0,
    n_jobs: int = 1,
) -> None:
    finding = embedding_finding(embedding, maps_of(embedding, random_state, n_jobs), taxonomy)
    write_report(output_dir, "Property embedding", finding, plugin="propembed", taxonomy=taxonomy)


TRAINING_ARGUMENTS = {
    "sequences": Argument(
        ARGUMENTS["sequences"].type,
        "The features' sequences. The embedding keeps them, so that it can be matched to studies "
        "with other ids or read lengths. Not needed if the ids are the sequences.",
    ),
    "dimensions": Argument(Count, "The number of properties."),
    "weighting": Argument(
        one_of(WEIGHTINGS),
        "What a sample adds for each pair of its features. 'count': 1, as the paper describes; "
        "'harmonic': one over their distance when its features are listed by total count in the "
        "table, as the paper's program computes.",
    ),
    "min_prevalence": Argument(Count, "Features in fewer samples than this are left out."),
    "max_features": Argument(
        Int % Range(FEWEST_FEATURES, None),
        "The most features to keep, by prevalence. Memory is 4 bytes times the square of their "
        "number.",
    ),
    "x_max": Argument(Positive, "The co-occurrence above which all pairs weigh the same."),
    "alpha": Argument(
        Float % Range(0.01, 1, inclusive_end=True),
        "The power of its co-occurrence that a rarer pair's weight grows with.",
    ),
    "tolerance": Argument(
        Float % Range(0, 1), "Training stops when a sweep lowers the loss by less than this share."
    ),
    "max_sweeps": Argument(Count, "The most sweeps to make."),
}


def register(registry: Registry) -> None:
    registry.method(
        train_embedding,
        name="Train a property embedding",
        description=(
            "Learns a vector of properties for each feature from which features occur together, "
            "by GloVe's objective. It uses no labels, and gains from thousands of samples."
        ),
        arguments=TRAINING_ARGUMENTS,
        outputs={"embedding": Argument(FeatureData[PropertyEmbedding], "The features' vectors.")},
        citations=["tataru2020", "pennington2014"],
        examples=[examples.train_four_properties],
    )
    registry.visualizer(
        plot_embedding,
        name="Show an embedding",
        description="Shows the training loss, and maps of the features coloured by taxonomy.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[examples.show_embedding],
    )
