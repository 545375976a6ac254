"""The index of `qiime nonlinear`."""

import importlib
import pkgutil

from q2_patterns.registry import Registry

registry = Registry(
    "nonlinear",
    paper="duran2021",
    short_description="Find groups that PCoA misses, and the features behind them.",
    description=(
        "Minimum curvilinear ordination, projection separability, Markov clusters, and PC-corr "
        "and microbe-metabolite networks, with p-values corrected for every choice made with "
        "the labels."
    ),
)
for layer in ("artifacts", "actions"):
    package = importlib.import_module(f"q2_nonlinear.{layer}")
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(found.name)
        if hasattr(module, "register"):
            registry.include(module)

plugin = registry.plugin
