"""The report of `kpca-cforest`."""

from dataclasses import replace

import pandas as pd

from q2_patterns import __version__
from q2_patterns.report import Answer, Section, Stat, Stats, Text, plots, text
from q2_patterns.report.run import cautions, methods_section, record_section
from q2_patterns.study import LeftOut, Record
from q2_rulemine.analyses.association_rules import Associations
from q2_rulemine.analyses.cforest import ForestScores
from q2_rulemine.analyses.kruskal_wallis import RankTests
from q2_rulemine.analyses.sign_groups import Grouping
from q2_rulemine.reports import cforest, sign_groups
from q2_rulemine.reports.association_rules import rules_section
from q2_rulemine.reports.kruskal_wallis import tests_section

CITATIONS = [
    "shiokawa2018",
    "scholkopf1998",
    "hennig2007",
    "hothorn2006",
    "strobl2008",
    "debeer2020",
    "kruskal1952",
    "agrawal1993",
]


def exploration_page(
    grouping: Grouping,
    scores: ForestScores,
    tests: RankTests,
    rules: Associations,
    taxonomy: pd.Series | None,
) -> list[Section]:
    tiny = tuple(grouping.in_tiny_groups.difference(tests.samples.index))
    first = grouping.record.noting(
        left_out=[LeftOut("sample", "in tiny groups (from the forest and the tests)", tiny)]
    )
    records = [first, *(_beyond(step.record, first) for step in (scores, tests, rules))]
    colors = plots.class_colors(list(grouping.labels))
    accuracy = scores.validation.score("accuracy")
    redrawn = Stat(
        "Forest's accuracy",
        text.percent(accuracy["value"]),
        f"descriptive; the largest group is {text.percent(accuracy['chance'])}",
    )
    opening = [
        Answer(f"{sign_groups.answer(grouping)} {cforest.leaders(scores, taxonomy)}"),
        Stats([*sign_groups.stats(grouping), redrawn]),
        Text(rules.summary),
        *cautions(*records),
    ]
    return [
        Section("Answer", opening),
        sign_groups.groups_section(grouping),
        cforest.importance_section(scores, taxonomy, colors),
        Section("The forest", [Text(cforest.DESCRIPTIVE), *cforest.accuracy_blocks(scores)]),
        tests_section(tests, taxonomy, colors),
        rules_section(rules, taxonomy),
        record_section(*records),
        methods_section(_methods(grouping, scores, tests, rules), "q2_rulemine", CITATIONS),
    ]


def _beyond(record: Record, first: Record) -> Record:
    """A later step's record, without the samples whose absence the first step explains."""
    explained = {name for group in first.left_out if group.noun == "sample" for name in group.ids}
    left_out = [
        replace(group, ids=tuple(name for name in group.ids if name not in explained))
        if group.noun == "sample"
        else group
        for group in record.left_out
    ]
    depth = None if first.depth else record.depth
    return replace(record, left_out=(), depth=depth).noting(left_out=left_out)


def _methods(
    grouping: Grouping, scores: ForestScores, tests: RankTests, rules: Associations
) -> str:
    groups, forest, mining = (step.record.settings for step in (grouping, scores, rules))
    ordination = "Samples were ordinated"
    if grouping.checks is not None:
        scaling = " and autoscaled" if groups["autoscaled"] == "yes" else ""
        ordination = (
            f"Features were normalised ({groups['normalisation']}){scaling}. Samples were "
            f"ordinated by kernel PCA ({groups['kernel']})"
        )
    checks = (
        f" Stability is the mean Jaccard index over {groups['stability']}, and the groups were "
        f"compared with those of shuffled tables ({groups['shuffled tables']})."
        if grouping.checks is not None
        else ""
    )
    return (
        f"{ordination} and grouped by their signs on the first {grouping.n_axes} of its axes."
        f"{checks} A conditional inference forest ({forest['forest']}) ranked the features by "
        f"{scores.importance_method} permutation importance. Kruskal-Wallis tests (p-values from "
        f"{tests.record.settings['Kruskal-Wallis p-values']}) describe the groups. Association "
        f"rules (items {mining['items']}; {mining['thresholds of rules']}) were tested "
        f"({mining['test of rules']}) and corrected by Benjamini-Hochberg over all "
        f"{rules.n_tests:,} tests. All analyses used q2-patterns {__version__} in QIIME 2."
    )
