"""The index of `qiime propembed`."""

from q2_patterns.plugin.registry import Registry

registry = Registry(
    "propembed",
    paper="tataru2020",
    short_description="Embed ASVs as properties, and classify samples across studies.",
    description=(
        "Start with `classify-samples` for classes or `regress-samples` for a number: each fits a "
        "model and validates it beside plain baselines. `predict` applies a classifier to new "
        "samples. The other commands are the steps of these, their pages, and GloVe embeddings of "
        "features with tests of what they mean."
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
    "interpretation_page",
    "learning_curve",
    "neighbors",
    "pathways",
    "phylogeny",
    "prediction",
    "properties",
    "regression",
    "robustness",
    "validation",
)

plugin = registry.plugin
