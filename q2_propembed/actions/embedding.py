"""Trains an embedding, and shows it."""

from dataclasses import replace
from typing import Any

import biom
import numpy as np
import pandas as pd
from q2_types.feature_data import FeatureData
from qiime2.plugin import Float, Int, Range

from q2_patterns.plugin.examples import example_table, example_taxonomy, run_example, show_example
from q2_patterns.plugin.parameters import Argument, Count, Positive, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import LeftOut, Record, Study, open_study
from q2_propembed.actions.arguments import ARGUMENTS
from q2_propembed.actions.feature_map import mapped_features
from q2_propembed.actions.matching import warn_of
from q2_propembed.algorithms.vocabulary import (
    FEWEST_FEATURES,
    TrainedVectors,
    prevalent_features,
    train_vectors,
)
from q2_propembed.artifacts.embedding import (
    Embedding,
    PropertyEmbedding,
    property_names,
    sequences_of,
)
from q2_propembed.reports.embedding import embedding_sections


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
) -> Embedding:
    study = open_study(table, missing_samples=missing_samples)
    columns = _vocabulary(study, min_prevalence, max_features)
    feature_ids = study.feature_ids[columns]
    known = sequences_of(feature_ids, sequences)
    solver = {"x_max": x_max, "alpha": alpha, "tolerance": tolerance, "max_sweeps": max_sweeps}
    trained = train_vectors(
        study.counts, columns, dimensions, weighting, n_jobs, random_state=random_state, **solver
    )
    settings = {"weighting": weighting, "minimum prevalence": min_prevalence, "seed": random_state}
    settings |= {"weight cap": f"{x_max:g}", "weight exponent": f"{alpha:g}"}
    record = _record(study, trained, dimensions).noting(settings)
    warn_of(record)
    names = property_names(trained.vectors.shape[1])
    return Embedding(feature_ids, trained.vectors, names, record, known, trained.losses)


def _vocabulary(study: Study, min_prevalence: int, max_features: int) -> np.ndarray:
    columns = prevalent_features(study.counts, min_prevalence, max_features)
    if columns.size < FEWEST_FEATURES:
        raise ValueError(
            f"An embedding needs at least {FEWEST_FEATURES} features, and the table has "
            f"{counted(columns.size, 'feature')} in at least {min_prevalence:,} of its "
            f"{counted(study.sample_ids.size, 'sample')}. Lower `min_prevalence`, or give a "
            "larger table."
        )
    return columns


def _record(study: Study, trained: TrainedVectors, dimensions: int) -> Record:
    cautions = []
    if not trained.converged:
        cautions.append("Training stopped before the loss had settled. Raise max_sweeps.")
    if trained.vectors.shape[1] < dimensions:
        cautions.append(
            f"The {counted(trained.columns.size, 'feature')} of the vocabulary support only "
            f"{trained.vectors.shape[1]:,} of the {dimensions:,} properties that were asked for."
        )
    rare = tuple(np.delete(study.feature_ids, trained.columns))
    return replace(study.record, n_features=trained.columns.size).noting(
        cautions=cautions, left_out=[LeftOut("feature", "too rare for the vocabulary", rare)]
    )


def plot_embedding(
    output_dir: str,
    embedding: Embedding,
    taxonomy: pd.Series = None,
    random_state: int = 0,
    n_jobs: int = 1,
) -> None:
    maps = single_blas_thread(mapped_features)(embedding.frame, taxonomy, random_state, n_jobs)
    write_page(output_dir, "Property embedding", embedding_sections(embedding, maps))


def _trained(use: Any) -> Any:
    return run_example(
        use, "propembed", "train_embedding", "embedding", table=example_table(use), dimensions=4
    )[0]


def train_four_properties(use: Any) -> None:
    _trained(use).assert_output_type("FeatureData[PropertyEmbedding]")


def show_embedding(use: Any) -> None:
    show_example(
        use, "propembed", "plot_embedding", embedding=_trained(use), taxonomy=example_taxonomy(use)
    )


TRAINING_ARGUMENTS = {
    "sequences": Argument(
        ARGUMENTS["sequences"].type,
        "The features' sequences. The embedding keeps them, so that it can be matched to studies "
        "with other ids or read lengths. Not needed if the ids are the sequences.",
    ),
    "dimensions": Argument(Count, "The number of properties."),
    "weighting": Argument(
        one_of(["harmonic", "count"]),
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
        examples=[train_four_properties],
    )
    registry.visualizer(
        plot_embedding,
        name="Show an embedding",
        description="Shows the training loss, and maps of the features coloured by taxonomy.",
        arguments=ARGUMENTS,
        citations=["tataru2020"],
        examples=[show_embedding],
    )
