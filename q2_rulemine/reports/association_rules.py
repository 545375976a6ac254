"""The sections that show association rules."""

import pandas as pd

from q2_patterns.report import Answer, Block, Details, Section, Stat, Stats, Table, Text
from q2_patterns.report.network import network_blocks
from q2_patterns.report.run import cautions, record_section
from q2_patterns.study.taxonomy import feature_names
from q2_rulemine.analyses.association_rules import Associations, RuleTable, rule_sides

MEANINGS = {
    "if": "The left side, with readable names.",
    "then": "The right side, with a readable name.",
    "antecedent": "The left side's items, by id.",
    "consequent": "The right side's item, by id.",
    "support": "The share of the samples that hold both sides.",
    "confidence": "The share of the samples with the left side that also hold the right.",
    "lift": "The confidence over the right side's share of all samples: 1 if they are unrelated.",
    "lift_within_subjects": "The samples with both sides, over the number expected from how "
    "often each subject has each.",
    "p_value": "Of a one-sided exact test; within subjects, if they were given.",
    "q_value": "Benjamini-Hochberg, over all the rules tested.",
    "samples": "The number of samples that hold it.",
    "feature": "The feature's id, or the metadata's column.",
    "block": "The input that it comes from.",
    "level": "High, low or a category.",
    "threshold": "The normalised value that a high item is above, or a low one below.",
    "suffix": "What follows the feature's name in the drawing.",
    "rules": "The number of edges that it has.",
}


def rules_page(found: Associations, taxonomy: pd.Series | None) -> list[Section]:
    stats = [
        Stat("Tested", f"{found.n_tests:,}", f"among {len(found.items):,} items"),
        Stat("Met the thresholds", f"{found.n_passing:,}", "support, confidence and lift"),
        Stat("Kept", f"{len(found.rules.table):,}", f"q ≤ {found.max_q:g}"),
    ]
    return [
        Section("Answer", [Answer(found.summary), Stats(stats), *cautions(found.record)]),
        rules_section(found, taxonomy),
        record_section(found.record),
    ]


def rules_section(found: Associations, taxonomy: pd.Series | None) -> Section:
    items = found.items.copy()
    names = items["feature"].map(feature_names(items["feature"], taxonomy))
    items.insert(0, "name", names.astype(object) + ": " + items["level"])
    blocks: list[Block] = []
    if len(found.rules.table):
        network = found.network()
        blocks += [
            Text(
                "A rule says that two things occur together, not that one causes the other, and "
                "most pairs appear in both directions. Among proportions, one feature's rise "
                "lowers the others." + network.summary.removeprefix(found.summary)
            ),
            _listing("rules", "The rules, by p-value", found.rules, items),
            *network_blocks(network, taxonomy, meanings=MEANINGS),
        ]
    else:
        blocks.append(Text(found.summary))
    if len(found.closest.table):
        title = "What came closest: these are not findings"
        blocks.append(_listing("closest-rules", title, found.closest, items))
    if len(items):
        table = Table(
            name="items", title="Items", data=items, hover={"name": "id"}, meanings=MEANINGS
        )
        blocks.append(Details("The items and their thresholds", [table]))
    return Section("Association rules", blocks)


def _listing(name: str, title: str, rules: RuleTable, items: pd.DataFrame) -> Table:
    sides = rule_sides(rules.members, items["name"].to_numpy())
    named = pd.DataFrame({"if": sides["antecedent"], "then": sides["consequent"]})
    return Table(
        name=name,
        title=title,
        data=named.join(rules.table),
        hover={"if": "antecedent", "then": "consequent"},
        meanings=MEANINGS,
    )
