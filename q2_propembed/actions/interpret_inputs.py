"""What the actions that interpret an embedding share: help, a check of ids, and example inputs."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import skbio
from q2_types.feature_data import FeatureData
from q2_types.tree import Phylogeny, Rooted, Unrooted
from qiime2.plugin import List, Str

from q2_patterns.plugin.examples import (
    FEATURE_IDS,
    SAMPLE_IDS,
    example_artifact,
    example_table,
    run_example,
    simulated_metadata,
)
from q2_patterns.plugin.parameters import Argument, Column
from q2_patterns.runtime.messages import counted, some_of
from q2_patterns.runtime.work import seeded
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.artifacts.embedding import PropertyEmbedding
from q2_propembed.artifacts.pathway_profile import PathwayProfile
from q2_propembed.artifacts.pathways import PropertyPathwayCorrelations
from q2_propembed.examples.embedding import example_embedding

INPUTS = {
    "embedding": Argument(FeatureData[PropertyEmbedding], "The embedding to interpret."),
    "pathways": Argument(
        FeatureData[PathwayProfile],
        "The pathways of the embedding's features, under the same ids. It may lack some.",
    ),
    "genomes": Argument(
        Column,
        "The feature metadata column that names the genome each feature's pathways were taken "
        "from. Features of one genome are then averaged, and whole genomes are shuffled.",
    ),
    "strata": Argument(
        Column,
        "A feature metadata column, such as the family. Pathways are then shuffled only within "
        "its groups, which asks whether they say more than the groups do.",
    ),
    "pathway_names": Argument(Column, "A metadata column of readable names, by pathway id."),
    "correlations": Argument(PropertyPathwayCorrelations, "The result of `correlate-pathways`."),
    "phylogeny": Argument(
        Phylogeny[Rooted | Unrooted],
        "A tree with branch lengths, whose tips include some of the embedding's features.",
    ),
    "names": Argument(List[Str], "A name for each cohort, in the order given."),
}


def rows_shared(embedding: Embedding, ids: Iterable[str], source: str, fewest: int) -> np.ndarray:
    """Which of the embedding's features are among `ids`. Stops if there are too few."""
    ids = list(ids)
    shared = pd.Index(embedding.feature_ids).isin(ids)
    if shared.sum() < fewest:
        raise ValueError(
            f"The embedding shares {counted(shared.sum(), 'feature')} with {source}, and at least "
            f"{fewest} are needed. The embedding's ids are {some_of(embedding.feature_ids)}; those "
            f"of {source} are {some_of(ids)}. Make {source} from the embedding's own features."
        )
    return shared


def example_pathways(use: Any) -> Any:
    def make() -> pd.DataFrame:
        presence = seeded(0, "example pathways").random((len(FEATURE_IDS), 8)) < 0.5
        return pd.DataFrame(presence, FEATURE_IDS, [f"PWY-{number}" for number in range(1, 9)])

    return example_artifact(use, "pathways", "FeatureData[PathwayProfile]", make)


def example_phylogeny(use: Any) -> Any:
    def make() -> skbio.TreeNode:
        tips = [f"{feature}:0.1" for feature in FEATURE_IDS]
        clades = (f"({','.join(tips[start : start + 5])}):0.2" for start in range(0, len(tips), 5))
        return skbio.TreeNode.read([f"({','.join(clades)});"])

    return example_artifact(use, "phylogeny", "Phylogeny[Unrooted]", make)


def example_cohorts(use: Any) -> dict[str, Any]:
    """A classifier for each half of the simulated study, both with one embedding."""
    inputs = {"table": example_table(use), "embedding": example_embedding(use), "n_trees": 20}
    classifiers = {}
    for name, ids in (("north", SAMPLE_IDS[:24]), ("south", SAMPLE_IDS[24:])):
        half = use.init_metadata(name, lambda ids=ids: simulated_metadata().filter_ids(ids))
        for parameter, column in (("metadata", "group"), ("subjects", "subject")):
            inputs[parameter] = use.get_metadata_column(f"{name}_{column}", column, half)
        output = f"classifier={name}_classifier"
        (classifiers[name],) = run_example(
            use, "propembed", "fit_classifier", output, missing_samples="ignore", **inputs
        )
    return classifiers
