"""Small inputs for this plugin's usage examples, beside the shared simulated study."""

from typing import Any

import biom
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
from q2_propembed.examples.embedding import example_embedding


def simulated_cohort() -> biom.Table:
    """Other samples, drawn around those of the simulated study."""
    table, rng = simulated_table(), seeded(0, "cohort")
    counts = rng.poisson(table.matrix_data.toarray() * rng.lognormal(0, 0.7, table.shape))
    return biom.Table(counts, FEATURE_IDS, [f"new-{sample}" for sample in table.ids()])


def simulated_cohort_metadata() -> qiime2.Metadata:
    return qiime2.Metadata(simulated_metadata().to_dataframe().rename(index="new-{}".format))


def example_cohort(use: Any) -> Any:
    return example_artifact(use, "new_table", "FeatureTable[Frequency]", simulated_cohort)


def example_training(use: Any) -> dict[str, Any]:
    """The arguments `table`, `metadata`, `subjects` and `embedding`."""
    return {**example_study(use), "embedding": example_embedding(use)}


def example_classifier(use: Any) -> Any:
    return run_example(
        use, "propembed", "fit_classifier", "classifier", **example_training(use), n_trees=20
    )[0]
