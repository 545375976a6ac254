"""The index of `qiime rulemine`."""

from q2_patterns.plugin.registry import Registry

registry = Registry(
    "rulemine",
    paper="chen2019",
    short_description="Turn a table into a few readable rules.",
    description=(
        "Start with `mine-rules`, which finds a few readable rules that tell your classes apart "
        "and tests them on held-out samples. `scorecard` gives only rules that add up by hand. "
        "Without classes, `kpca-cforest` looks for groups and for what goes with them. The other "
        "commands are the steps of these, and their pages."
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
    "scorecard",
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
    "scorecard",
    "sign_groups",
)

plugin = registry.plugin
