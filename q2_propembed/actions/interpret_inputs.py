"""What the actions that interpret an embedding share: their inputs' help, and their table."""

import biom
from q2_types.feature_data import FeatureData
from q2_types.tree import Phylogeny, Rooted, Unrooted
from qiime2.plugin import List, Str

from q2_patterns.plugin.parameters import Argument, Column
from q2_patterns.study import Dataset, Question, Study, open_study
from q2_propembed.analyses.embedding import Embedding
from q2_propembed.artifacts.classifier import PropertyClassifier
from q2_propembed.artifacts.embedding import PropertyEmbedding
from q2_propembed.artifacts.pathway_profile import PathwayProfile
from q2_propembed.artifacts.pathways import PropertyPathwayCorrelations

INPUTS = {
    "embedding": Argument(FeatureData[PropertyEmbedding], "The embedding to interpret."),
    "classifiers": Argument(
        List[PropertyClassifier],
        "A classifier for each cohort, all fitted with one embedding, which `embedding` then need "
        "not repeat. Two or more also give the properties that the cohorts agree on. One that was "
        "fitted without an embedding needs its `table` and `metadata`: without them, the report "
        "shows only the features that it rests on.",
    ),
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


def own_study(
    embedding: Embedding,
    table: biom.Table | None,
    table_kind: str,
    normalization: str,
    missing_samples: str,
    same_feature_ids: bool,
) -> Study | None:
    """A table with the embedding's own feature ids, if one was given."""
    if table is None:
        return None
    study = open_study(
        Dataset.of(table, table_kind), Question(missing_samples=missing_samples), normalization
    )
    if not same_feature_ids:
        embedding.require_same_run(study)
    return study
