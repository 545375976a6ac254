"""Embeds a table's samples, and shows or compares their properties."""

import functools
from typing import Any

import biom
import numpy as np
import pandas as pd
from q2_types.distance_matrix import DistanceMatrix as DistanceMatrixType
from q2_types.sample_data import SampleData
from qiime2 import Metadata
from qiime2.plugin import Metadata as MetadataType
from scipy.spatial.distance import cdist
from skbio import DistanceMatrix

from q2_patterns.plugin.examples import (
    example_metadata,
    example_table,
    example_taxonomy,
    run_example,
    show_example,
)
from q2_patterns.plugin.parameters import Argument, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_page
from q2_patterns.runtime.memory import require_memory
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.work import blocks, progress, single_blas_thread
from q2_patterns.study import open_study
from q2_propembed.actions.arguments import ARGUMENTS, MATCHES
from q2_propembed.actions.examples import example_embedding
from q2_propembed.actions.matching import MatchedStudy, warn_of
from q2_propembed.artifacts.embedding import Embedding
from q2_propembed.artifacts.properties import EmbeddedProperties, Matches, Properties
from q2_propembed.reports.properties import matches_sections, properties_sections


@single_blas_thread
def embed(
    table: biom.Table,
    embedding: Embedding,
    sequences: pd.Series = None,
    identity: float = 0.99,
    normalization: str = "asinh-relative",
    missing_samples: str = "error",
    n_jobs: int = 1,
) -> (Properties, Matches):  # type: ignore[syntax]
    reopen = functools.partial(
        open_study,
        table,
        normalization=normalization,
        missing_samples=missing_samples,
        training=False,
    )
    matched = MatchedStudy.start(reopen(), sequences, identity)
    matched = matched.against(embedding.vocabulary, n_jobs).checked(reopen)
    values, matches = matched.abundances(normalization) @ embedding.vectors, matched.matches()
    warn_of(matches.record)
    samples = pd.DataFrame(values, index=matches.samples.index, columns=list(embedding.properties))
    record = matches.record.noting({"normalisation": normalization})
    return Properties(samples, embedding.fingerprint, record), matches


@single_blas_thread
def property_distances(properties: Properties, metric: str = "cosine") -> DistanceMatrix:
    samples = properties.samples
    require_memory(
        3 * 8 * len(samples) ** 2,
        f"The distances between {counted(len(samples), 'sample')}",
        "Embed fewer samples: see `qiime feature-table filter-samples`.",
    )
    at_origin = samples.index[(samples == 0).all(axis="columns")]
    if metric == "cosine" and at_origin.size:
        raise ValueError(
            f"Cosine distance is undefined for samples whose properties are all zero: "
            f"{some_of(at_origin)}. Set `metric` to 'euclidean'."
        )
    points, distances = np.ascontiguousarray(samples), np.empty((len(samples), len(samples)))
    for rows in progress(blocks(len(points), 256), "Distances"):
        band = cdist(points[rows], points[: rows.stop], metric).clip(min=0)
        distances[rows, : rows.stop], distances[: rows.stop, rows] = band, band.T
    np.fill_diagonal(distances, 0)
    return DistanceMatrix(distances, list(samples.index))


def plot_properties(
    output_dir: str, properties: Properties, sample_metadata: Metadata = None
) -> None:
    colorings = None if sample_metadata is None else sample_metadata.to_dataframe()
    if colorings is not None and not properties.samples.index.isin(colorings.index).any():
        raise ValueError(
            f"None of the samples ({some_of(properties.samples.index)}) is in the metadata, whose "
            f"ids are {some_of(colorings.index)}. Ids must be spelled exactly alike."
        )
    write_page(output_dir, "Samples' properties", properties_sections(properties, colorings))


def plot_matches(output_dir: str, matches: Matches, taxonomy: pd.Series = None) -> None:
    write_page(output_dir, "Matched features", matches_sections(matches, taxonomy))


def _embedded(use: Any) -> Any:
    table, embedding = example_table(use), example_embedding(use)
    return run_example(
        use, "propembed", "embed", "properties matches", table=table, embedding=embedding
    )


def embed_by_id(use: Any) -> None:
    properties, matches = _embedded(use)
    properties.assert_output_type("SampleData[EmbeddedProperties]")
    matches.assert_has_line_matching("samples.tsv", r"S01\s")


def cosine_distances(use: Any) -> None:
    (distances,) = run_example(
        use, "propembed", "property_distances", "distance_matrix", properties=_embedded(use)[0]
    )
    distances.assert_output_type("DistanceMatrix")


def show_properties(use: Any) -> None:
    show_example(
        use,
        "propembed",
        "plot_properties",
        properties=_embedded(use)[0],
        sample_metadata=example_metadata(use),
    )


def show_matches(use: Any) -> None:
    show_example(
        use, "propembed", "plot_matches", matches=_embedded(use)[1], taxonomy=example_taxonomy(use)
    )


PROPERTIES = Argument(SampleData[EmbeddedProperties], "Each sample's properties; also metadata.")


def register(registry: Registry) -> None:
    arguments = ARGUMENTS | {
        "properties": PROPERTIES,
        "matches": Argument(MATCHES.type, "From `embed`, `predict` or `evaluate-classifier`."),
        "metric": Argument(
            one_of(["cosine", "euclidean"]),
            "'cosine' compares directions; 'euclidean' also feels size, which grows with richness.",
        ),
        "sample_metadata": Argument(MetadataType, "Columns to colour the samples by."),
    }
    registry.method(
        embed,
        name="Embed samples",
        description=(
            "Matches a table's features to an embedding's, by sequence or by id, and gives each "
            "sample the sum of its features' vectors, weighted by their transformed abundance."
        ),
        arguments=arguments,
        outputs={"properties": PROPERTIES, "matches": MATCHES},
        citations=["tataru2020", "rognes2016"],
        examples=[embed_by_id],
    )
    registry.method(
        property_distances,
        name="Distances between samples in property space",
        description="Gives distances for PERMANOVA, PCoA or `nonlinear mce-from-distances`.",
        arguments=arguments,
        outputs={"distance_matrix": Argument(DistanceMatrixType, "Distances between the samples.")},
        citations=["tataru2020"],
        examples=[cosine_distances],
    )
    registry.visualizer(
        plot_properties,
        name="Show samples' properties",
        description="Plots the samples on any two of the first ten properties.",
        arguments=arguments,
        citations=["tataru2020"],
        examples=[show_properties],
    )
    registry.visualizer(
        plot_matches,
        name="Show how well features matched",
        description="Shows each sample's matched share of reads, and each feature's match.",
        arguments=arguments,
        citations=["rognes2016"],
        examples=[show_matches],
    )
