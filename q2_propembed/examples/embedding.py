"""Examples of training an embedding, and of embedding samples."""

from typing import Any

import numpy as np
import pandas as pd

from q2_patterns.plugin.examples import (
    FEATURE_IDS,
    earlier,
    example_artifact,
    example_metadata,
    example_table,
    example_taxonomy,
    run_example,
    show_example,
)
from q2_patterns.runtime.work import seeded


def simulated_embedding() -> pd.DataFrame:
    """Four properties. The first sets the features that cases gain against those they lose."""
    vectors = seeded(0, "embedding").normal(0, 0.3, (len(FEATURE_IDS), 4))
    vectors[:8, 0] += np.repeat([1, -1], 4)
    return pd.DataFrame(vectors, index=FEATURE_IDS)


def example_embedding(use: Any) -> Any:
    return example_artifact(use, "embedding", "FeatureData[PropertyEmbedding]", simulated_embedding)


def _trained(use: Any) -> Any:
    inputs = {"table": example_table(use), "dimensions": 4}
    return run_example(use, "propembed", "train_embedding", "embedding", **inputs)[0]


def train_four_properties(use: Any) -> None:
    _trained(use).assert_output_type("FeatureData[PropertyEmbedding]")


def show_embedding(use: Any) -> None:
    inputs = {"embedding": earlier(use, "embedding", _trained), "taxonomy": example_taxonomy(use)}
    show_example(use, "propembed", "plot_embedding", **inputs)


def _embedded(use: Any) -> Any:
    inputs = {"table": example_table(use), "embedding": example_embedding(use)}
    return run_example(use, "propembed", "embed", "properties matches", **inputs)


def _properties(use: Any) -> Any:
    return earlier(use, "properties", lambda use: _embedded(use).properties)


def embed_by_id(use: Any) -> None:
    properties, matches = _embedded(use)
    properties.assert_output_type("SampleData[EmbeddedProperties]")
    matches.assert_has_line_matching("samples.tsv", r"S01\s.*")


def cosine_distances(use: Any) -> None:
    (distances,) = run_example(
        use, "propembed", "property_distances", "distance_matrix", properties=_properties(use)
    )
    distances.assert_output_type("DistanceMatrix")


def show_properties(use: Any) -> None:
    inputs = {"properties": _properties(use), "sample_metadata": example_metadata(use)}
    show_example(use, "propembed", "plot_properties", **inputs)


def show_matches(use: Any) -> None:
    matches = earlier(use, "matches", lambda use: _embedded(use).matches)
    show_example(use, "propembed", "plot_matches", matches=matches, taxonomy=example_taxonomy(use))
