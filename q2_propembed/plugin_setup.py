"""The index of `qiime propembed`."""

from q2_patterns.plugin.registry import Registry

registry = Registry(
    "propembed",
    paper="tataru2020",
    short_description="Embed ASVs as properties, and classify samples across studies.",
    description=(
        "GloVe property embeddings of features, classifiers that are validated beside plain "
        "baselines and can score another cohort, and tests of what the properties mean."
    ),
)
registry.include(
    "artifacts",
    "associations",
    "classifier",
    "embedding",
    "embedding_files",
    "experiments",
    "neighbors",
    "pathway_profile",
    "pathways",
    "phylogeny",
    "properties",
    "scores",
)
registry.include(
    "actions",
    "agreement",
    "associations",
    "classifier",
    "classify",
    "embedding",
    "interpret",
    "learning_curve",
    "neighbors",
    "pathways",
    "phylogeny",
    "prediction",
    "properties",
    "robustness",
    "validation",
)

plugin = registry.plugin
