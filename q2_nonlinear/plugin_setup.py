"""The index of `qiime nonlinear`."""

from q2_patterns.plugin.registry import Registry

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
registry.include(
    "artifacts",
    "clusters",
    "metabolite_files",
    "networks",
    "scan",
    "separability",
)
registry.include(
    "actions",
    "clusters",
    "conservation",
    "enrichment",
    "explore",
    "metabolites",
    "network_pages",
    "ordination",
    "pc_corr",
    "scan",
    "separability",
)

plugin = registry.plugin
