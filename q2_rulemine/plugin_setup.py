"""The index of `qiime rulemine`."""

from q2_patterns.plugin.registry import Registry

registry = Registry(
    "rulemine",
    paper="chen2019",
    short_description="Turn a table into a few readable rules.",
    description=(
        "Monte Carlo feature selection and RIPPER rules with nested validation; kernel PCA, "
        "conditional inference forests and association rules for unlabelled data."
    ),
)
registry.include(
    "artifacts",
    "association_rules",
    "cforest",
    "ifs",
    "kernel_sweep",
    "kruskal_wallis",
    "mcfs",
    "mined_rules",
    "ripper",
    "sign_groups",
)
registry.include(
    "actions",
    "association_rules",
    "cforest",
    "ifs",
    "kpca",
    "kpca_cforest",
    "kruskal_wallis",
    "mcfs",
    "mine_rules",
    "ripper",
    "rule_shards",
    "sign_groups",
)

plugin = registry.plugin
