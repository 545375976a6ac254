"""The index of `qiime propembed`."""

import importlib
import pkgutil

from q2_patterns.registry import Registry

registry = Registry(
    "propembed",
    paper="tataru2020",
    short_description="Embed ASVs as properties, and classify samples across studies.",
    description=(
        "GloVe property embeddings of features, classifiers that are validated beside plain "
        "baselines and can score another cohort, and tests of what the properties mean."
    ),
)
for layer in ("artifacts", "actions"):
    package = importlib.import_module(f"q2_propembed.{layer}")
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(found.name)
        if hasattr(module, "register"):
            registry.include(module)

plugin = registry.plugin
