"""Embeds a table's samples, and shows or compares their properties."""

import biom
import pandas as pd
from q2_types.distance_matrix import DistanceMatrix as DistanceMatrixType
from q2_types.sample_data import SampleData
from qiime2 import Metadata
from qiime2.plugin import Metadata as MetadataType
from skbio import DistanceMatrix

from q2_patterns.data.columns import read_colors
from q2_patterns.plugin.parameters import Argument, one_of
from q2_patterns.plugin.registry import Registry
from q2_patterns.report import write_report
from q2_patterns.runtime.messages import some_of
from q2_patterns.runtime.work import single_blas_thread
from q2_patterns.study import Dataset, Question
from q2_propembed.actions.arguments import ARGUMENTS, MATCHES
from q2_propembed.actions.steps import warn_of
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.analyses.given import GivenStudy
from q2_propembed.analyses.matching import Matches, match_to_embedding
from q2_propembed.analyses.properties import Properties, embed_samples, sample_distances
from q2_propembed.artifacts.properties import EmbeddedProperties
from q2_propembed.examples import embedding as examples
from q2_propembed.reports.properties import matches_finding, properties_finding


@single_blas_thread
def embed(
    table: biom.Table,
    embedding: Embedding,
    sequences: pd.Series = None,
    identity: float = 0.99,
    normalization: str = "asinh-relative",
    missing_samples: str = "error",
    n_jobs: int = 1,
    same_feature_ids: bool = False,
    table_kind: str = "auto",
) -> (Properties, Matches):  # type: ignore[syntax]
    given = GivenStudy(
        Dataset.of(table, table_kind),
        Question(missing_samples=missing_samples),
        sequences,
        same_feature_ids=same_feature_ids,
        n_jobs=n_jobs,
        training=False,
    )
    matched = match_to_embedding(given, embedding, normalization, identity)
    properties, matches = embed_samples(matched, embedding, normalization)
    warn_of(matches.record)
    return properties, matches


@single_blas_thread
def property_distances(properties: Properties, metric: str = "cosine") -> DistanceMatrix:
    return DistanceMatrix(sample_distances(properties, metric), list(properties.samples.index))


def plot_properties(
    output_dir: str, properties: Properties, sample_metadata: Metadata = None
) -> None:
    colorings = None if sample_metadata is None else sample_metadata.to_dataframe()
    if colorings is not None and not properties.samples.index.isin(colorings.index).any():
        raise ValueError(
            "None of the samples is in the metadata. Ids must be spelled exactly alike. The "
            f"samples are {some_of(properties.samples.index)}, and the metadata has "
            f"{some_of(colorings.index)}."
        )
    if colorings is not None:
        colorings = colorings.apply(read_colors)
    finding = properties_finding(properties, colorings)
    write_report(output_dir, "Samples' properties", finding, plugin="propembed")


def plot_matches(output_dir: str, matches: Matches, taxonomy: pd.Series = None) -> None:
    finding = matches_finding(matches, taxonomy)
    write_report(output_dir, "Matched features", finding, plugin="propembed", taxonomy=taxonomy)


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
        examples=[examples.embed_by_id],
    )
    registry.method(
        property_distances,
        name="Distances between samples in property space",
        description="Gives distances for PERMANOVA, PCoA or `nonlinear mce-from-distances`.",
        arguments=arguments,
        outputs={"distance_matrix": Argument(DistanceMatrixType, "Distances between the samples.")},
        citations=["tataru2020"],
        examples=[examples.cosine_distances],
    )
    registry.visualizer(
        plot_properties,
        name="Show samples' properties",
        description="Plots the samples on any two of the first ten properties.",
        arguments=arguments,
        citations=["tataru2020"],
        examples=[examples.show_properties],
    )
    registry.visualizer(
        plot_matches,
        name="Show how well features matched",
        description="Shows each sample's matched share of reads, and each feature's match.",
        arguments=arguments,
        citations=["rognes2016"],
        examples=[examples.show_matches],
    )
