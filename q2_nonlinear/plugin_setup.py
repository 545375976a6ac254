"""The index of `qiime nonlinear`."""

from q2_patterns.plugin.registry import Registry

registry = Registry(
    "nonlinear",
    paper="duran2021",
    short_description="Find groups that PCoA misses, and the features behind them.",
    description=(
        "`screen-metadata` says which of your columns matter, and prints the command to run next. "
        "That is `explore`, which says whether your groups differ and in which taxa, and finds "
        "the ordination that shows it best. `associate` gives the tests and effects alone, and "
        "`mce` one nonlinear ordination. `relate-tables` sets the microbes against metabolites or "
        "diet. The other commands are the steps of these, their pages, and networks."
    ),
)
registry.include(
    "artifacts",
    "association",
    "clusters",
    "metabolite_files",
    "networks",
    "relations",
    "scan",
    "screen",
    "separability",
)
registry.include(
    "actions",
    "association",
    "clusters",
    "conservation",
    "enrichment",
    "explore",
    "metabolites",
    "network_pages",
    "ordination",
    "pc_corr",
    "relations",
    "scan",
    "screen",
    "separability",
)

plugin = registry.plugin
