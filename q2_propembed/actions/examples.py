"""Small inputs for this plugin's usage examples, beside the shared simulated study."""

from typing import Any

import biom
import numpy as np
import pandas as pd
import qiime2

from q2_patterns.plugin.examples import (
    FEATURE_IDS,
    example_artifact,
    example_study,
    run_example,
    simulated_metadata,
    simulated_table,
)
from q2_patterns.runtime.work import seeded


def simulated_embedding() -> pd.DataFrame:
    """Four properties. The first sets the features that cases gain against those they lose."""
    vectors = seeded(0, "embedding").normal(0, 0.3, (len(FEATURE_IDS), 4))
    vectors[:8, 0] += np.repeat([1, -1], 4)
    return pd.DataFrame(vectors, index=FEATURE_IDS)


def simulated_cohort() -> biom.Table:
    """Other samples, drawn around those of the simulated study."""
    table, rng = simulated_table(), seeded(0, "cohort")
    counts = rng.poisson(table.matrix_data.toarray() * rng.lognormal(0, 0.7, table.shape))
    return biom.Table(counts, FEATURE_IDS, [f"new-{sample}" for sample in table.ids()])


def simulated_cohort_metadata() -> qiime2.Metadata:
    return qiime2.Metadata(simulated_metadata().to_dataframe().rename(index="new-{}".format))


def example_embedding(use: Any) -> Any:
    return example_artifact(use, "embedding", "FeatureData[PropertyEmbedding]", simulated_embedding)


def example_cohort(use: Any) -> Any:
    return example_artifact(use, "new_table", "FeatureTable[Frequency]", simulated_cohort)


def example_training(use: Any) -> dict[str, Any]:
    """The arguments `table`, `metadata`, `subjects` and `embedding`."""
    return {**example_study(use), "embedding": example_embedding(use)}


def example_classifier(use: Any) -> Any:
    return run_example(
        use, "propembed", "fit_classifier", "classifier", **example_training(use), n_trees=20
    )[0]
