"""The index of `qiime rulemine`."""

import importlib
import pkgutil

from q2_patterns.registry import Registry

registry = Registry(
    "rulemine",
    paper="chen2019",
    short_description="Turn a table into a few readable rules.",
    description=(
        "Monte Carlo feature selection and RIPPER rules with nested validation; kernel PCA, "
        "conditional inference forests and association rules for unlabelled data."
    ),
)
for layer in ("artifacts", "actions"):
    package = importlib.import_module(f"q2_rulemine.{layer}")
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        module = importlib.import_module(found.name)
        if hasattr(module, "register"):
            registry.include(module)

plugin = registry.plugin
