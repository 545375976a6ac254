"""What association rules were found."""

from dataclasses import replace

import numpy as np
import pandas as pd

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import Block, Finding, Section, Table, Text, text
from q2_patterns.report.naming import gap_note
from q2_patterns.report.network import network_blocks
from q2_patterns.runtime.messages import counted, listed
from q2_patterns.study.joined import METADATA, OTHER_TABLE, TABLE
from q2_rulemine.analyses.association_rules import Associations, RuleTable, rule_sides
from q2_rulemine.reports.preparation import preparation_methods

NAMED_RULES, DRAWN_RULES, LISTED_IF_BRIEF = 2, 150, 1000
UNSEEN = (
    "Rules see only high and low values that coincide, and miss weaker, graded links: "
    "`qiime nonlinear relate-tables` looks for those."
)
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
    "adjusted_lift": "The samples with both sides, over the number expected among samples that "
    "are alike in the confounders.",
    "p_value": "Of a one-sided exact test, which allows for any subjects and confounders.",
    "q_value": "Benjamini-Hochberg, over all the rules tested.",
    "samples": "The number of samples that hold it.",
    "feature": "The feature's id, or the metadata's column.",
    "block": "The input that it comes from.",
    "level": "High, low, the middle of three numbers, or a category.",
    "threshold": "The normalised value that a high item is above, or a low one below.",
    "suffix": "What follows the feature's name in the drawing.",
    "rules": "The number of edges that it has.",
}


def rules_finding(found: Associations, taxonomy: pd.Series | None, brief: bool = False) -> Finding:
    """`brief` is for a larger report: it folds the network away, and the trust is that report's."""
    items = found.items.copy()
    names = items["feature"].map(feature_names(items["feature"], taxonomy)).astype(object)
    items.insert(0, "name", names + ": " + items["level"])
    rules = found.rules.without_reversals()
    # Whoever gives two inputs asks what links them, though links within one are many and clearer.
    asked_for, others = _parted_by_inputs(rules, items)
    answer = found.summary("top feature") if brief else found.summary()
    lead, details = list[Block](), []
    if len(others.table):
        answer += _linking(len(asked_for.table), items)
        title = "Associations within one input"
        details.append(Section(title, [_listing("rules-within", title, others, items)]))
    if len(asked_for.table):
        answer += _strongest(asked_for, items)
        drawing = _drawing(found, asked_for, taxonomy)
        if brief:
            details.append(Section("The associations as a network", drawing))
        lead = [
            Text(_levels(found)),
            *([] if brief else drawing),
            _clearest(asked_for, items, brief),
        ]
    elif found.n_tests:
        answer += f" {UNSEEN}"
    if len(found.closest.table):
        title = "What came closest: these are not findings"
        closest = _listing("closest-rules", title, found.closest.without_reversals(), items)
        if brief:
            details.append(Section(title, [closest]))
        else:
            lead.append(closest)
    if len(items) and not brief:
        table = Table(
            name="items", title="Items", data=items, hover={"name": "id"}, meanings=MEANINGS
        )
        details.append(Section("The items and their thresholds", [table]))
    trust = [Text(_trust(found, len(rules.table), brief))]
    if len(asked_for.table):
        trust.append(Text(UNSEEN))
    own = pd.Index(items["feature"][items["block"] == TABLE].unique())
    return Finding(
        title="Features and variables that go together",
        answer=answer,
        record=found.record,
        lead=lead,
        trust=trust if brief else [*trust, *gap_note(own, taxonomy)],
        details=details,
        methods=f"{'' if brief else preparation_methods(found.record)} {_methods(found)}".strip(),
    )


def _parted_by_inputs(rules: RuleTable, items: pd.DataFrame) -> tuple[RuleTable, RuleTable]:
    """The rules that link inputs, or all if there is only one input; and the others."""
    blocks = items["block"].to_numpy()[rules.members]
    is_linking = ((blocks != blocks[:, -1:]) & (rules.members >= 0)).any(axis=1)
    is_linking |= items["block"].nunique() == 1
    return rules.take(np.flatnonzero(is_linking)), rules.take(np.flatnonzero(~is_linking))


def _linking(count: int, items: pd.DataFrame) -> str:
    inputs = [
        f"the {name}" for name in (TABLE, OTHER_TABLE, METADATA) if name in set(items["block"])
    ]
    linked = " with ".join(inputs) if len(inputs) == 2 else f"two of {listed(inputs)}"
    some = counted(count, "links", "link") if count else "none links"
    return f" Of these, {some} {linked}."


def _levels(found: Associations) -> str:
    share = text.percent(found.thresholds.quantile)
    return (
        f"High is among the top {share} of the samples, and low among the bottom {share}. For a "
        "taxon that fewer samples have, high means present."
    )


def _clearest(rules: RuleTable, items: pd.DataFrame, brief: bool) -> Table:
    if not brief or len(rules.table) <= LISTED_IF_BRIEF:
        return _listing("rules", "The associations, the clearest first", rules, items)
    title = f"The {LISTED_IF_BRIEF:,} clearest associations"
    table = _listing("rules", title, rules.take(slice(LISTED_IF_BRIEF)), items)
    everything = "`qiime rulemine plot-association-rules` lists them all."
    return replace(table, caption=f"{table.caption} {everything}")


def _strongest(rules: RuleTable, items: pd.DataFrame) -> str:
    # 'Prevotella: high' reads better in a sentence as 'high Prevotella'.
    phrases = items["name"].str.replace(r"(?s)^(.*): (high|low)$", r"\2 \1", regex=True)
    sides = rule_sides(rules.members[:NAMED_RULES], phrases.to_numpy())
    pairs = [f"{left} with {right}" for left, right in zip(*sides.values(), strict=True)]
    return f" The clearest {'are' if len(pairs) > 1 else 'is'} {', and '.join(pairs)}."


def _drawing(found: Associations, rules: RuleTable, taxonomy: pd.Series | None) -> list[Block]:
    network = replace(found, rules=rules.take(slice(DRAWN_RULES))).network()
    some = f"{DRAWN_RULES} clearest " if len(rules.table) > DRAWN_RULES else ""
    title = f"The {some}associations"
    if network.edges.empty:
        return []
    return network_blocks(replace(network, title=title), taxonomy, meanings=MEANINGS)


def _listing(name: str, title: str, rules: RuleTable, items: pd.DataFrame) -> Table:
    sides = rule_sides(rules.members, items["name"].to_numpy())
    named = pd.DataFrame({"if": sides["antecedent"], "then": sides["consequent"]})
    data = named.join(rules.table)
    return Table(
        name=name,
        title=title,
        caption="Support is the share of the samples with both sides, and confidence the share of "
        "those with 'if' that also have 'then'. A pair is listed once, in its more confident "
        "direction, with its lift.",
        data=data,
        shown=[c for c in data if c not in ("antecedent", "consequent", "samples")],
        hover={"if": "antecedent", "then": "consequent"},
        headers={"antecedent": "ids", "consequent": "ids"},
        formats={"support": text.percent, "confidence": text.percent},
        meanings=MEANINGS,
    )


def _trust(found: Associations, count: int, brief: bool) -> str:
    sentences = [
        f"The q-values allow for all {counted(found.n_tests, 'rule')} tested, in both directions. "
        "An association says that two things occur together, and not that one causes the other. "
        "Among proportions, one feature's rise lowers the others."
    ]
    if found.n_unadjusted is not None:
        sentences.append(
            f"With the confounders allowed for, the number of associations is {count:,}. Without, "
            f"it is {found.n_unadjusted:,}."
        )
    elif found.within_subjects:
        sentences.append(
            "Two things that change with time in the same way in every subject go together: in "
            "a study over time, give age or day as a confounder."
        )
    elif not (found.record.confounders or brief):
        sentences.append(
            "Every sample was taken as independent, and two things that both follow a batch, a "
            "site or age go together: give subjects and confounders if there are any."
        )
    return " ".join(sentences)


def _methods(found: Associations) -> str:
    given = found.thresholds
    quantile, within = given.quantile, []
    if found.within_subjects:
        within.append("subjects")
    if found.record.confounders:
        within.append("strata")
    drift = ""
    if found.allows_for_drift:
        drift = (
            " Where both items seemed to drift over a subject's samples, the pair also had to pass "
            "a t-test over the subjects."
        )
    test = f"exact tests within {listed(within)}" if within else "Fisher's exact tests"
    return (
        f"Values above a variable's {1 - quantile:g} quantile were marked as high, and those below "
        f"its {quantile:g} quantile as low. Association rules [@agrawal1993] with a support of at "
        f"least {given.min_support}, a confidence of {given.min_confidence} and a lift of "
        f"{given.min_lift} [@shiokawa2018] were tested by one-sided {test}, and kept at a "
        f"Benjamini-Hochberg q of at most {found.max_q:g} over all {found.n_tests:,} tests.{drift}"
    )
