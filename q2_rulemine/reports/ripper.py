"""The sections that show a rule set."""

from collections.abc import Sequence

import pandas as pd

from q2_patterns.report import (
    Answer,
    Block,
    Card,
    Caution,
    Details,
    Download,
    Figure,
    Section,
    Stat,
    Stats,
    Table,
    Text,
    text,
)
from q2_patterns.report.run import cautions, record_section
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import blocks
from q2_patterns.study.normalization import NORMALIZATIONS
from q2_patterns.study.taxonomy import feature_names
from q2_rulemine.analyses.rule_sets import DRAWN_RULES, RuleSet
from q2_rulemine.reports.thresholds import PANELS, threshold_plot

MEANINGS = {
    "number": "The rule's place. The first rule that a sample meets decides.",
    "sentence": "The rule in words, with rounded thresholds.",
    "rule": "The rule with feature ids and exact thresholds.",
    "label": "The class that the rule predicts.",
    "covered": "The training samples that meet this rule and no earlier one.",
    "wrong": "Those of them that are of another class.",
    "folds": "The outer folds that learned a rule like this one.",
    "held_out": "The held-out samples that those rules took.",
    "right": "Those of them that are of the rule's class.",
    "precision": "The share of the held-out samples that were right.",
}


def ripper_page(rules: RuleSet, taxonomy: pd.Series | None) -> list[Section]:
    table = rules.table()
    right = 1 - table["wrong"].sum() / table["covered"].sum()
    stats = [
        Stat("Rules", f"{len(table) - 1:,}", "and a default"),
        Stat("Features", f"{len(rules.used_features):,}", f"of {rules.feature_ids.size:,}"),
        Stat("Right in training", text.percent(right), "optimistic"),
    ]
    caution = Caution(
        "These counts are of the samples that the rules were learned from. The mine-rules action "
        "says how well rules hold on new ones."
    )
    answer = [Answer(rule_count(rules)), Stats(stats), caution, *cautions(rules.record)]
    return [Section("Answer", answer), rules_section(rules, taxonomy), record_section(rules.record)]


def rule_count(rules: RuleSet) -> str:
    if len(rules.labels) == 1:
        return (
            f"No rule for {rules.record.column} was worth its length. The closest is to call "
            f"every sample {rules.labels[0]}, the largest class."
        )
    return (
        f"RIPPER found {counted(len(rules.labels) - 1, 'rule')} for {rules.record.column}, on "
        f"{counted(len(rules.used_features), 'feature')}."
    )


def rules_section(
    rules: RuleSet, taxonomy: pd.Series | None, held_out: pd.DataFrame | None = None
) -> Section:
    names = feature_names(rules.feature_ids, taxonomy)
    table, clauses = rules.table(), rules.clauses()
    table.insert(0, "sentence", _sentences(rules, names))
    table.insert(0, "number", table.index + 1)
    introduction = "Read the rules in order: the first that a sample meets decides."
    if rules.normalizer.name == "none":
        introduction += " Thresholds are in the table's own units."
    if held_out is not None:
        table = table.join(held_out.drop(columns="rule"))
        introduction += (
            " These rules saw every sample, so a rule's held-out precision is that of its "
            "counterparts in the outer folds: the rules for the same class that overlap it most."
        )
    cards: list[Block] = [
        Card(
            f"{row['number']}. {row['sentence']}",
            [Text(_coverage(row)), *_figures(rules, row["number"], clause, names)],
        )
        for row, clause in zip(table.to_dict("records")[:DRAWN_RULES], clauses, strict=False)
    ]
    if len(table) > DRAWN_RULES:
        cards.append(Text(f"{DRAWN_RULES} of {len(table):,} rules shown; the table has them all."))
    listing = Table(
        name="rules",
        title="All rules",
        data=table,
        shown=[column for column in table if column not in ("rule", "label")],
        hover={"sentence": "rule"},
        meanings=MEANINGS,
    )
    exports = [
        Download("rules.txt", "The rules with exact thresholds (text)", rules.as_text()),
        Download("rules.json", "The rules with exact thresholds (JSON)", rules.as_json()),
    ]
    return Section(
        "Rules", [Text(introduction), *cards, Details("The rules as a table", [listing]), *exports]
    )


def _sentences(rules: RuleSet, names: pd.Series) -> list[str]:
    sentences: list[str] = []
    for clause, label in zip(rules.clauses(), rules.labels, strict=True):
        parts = [
            f"{names[feature]} is {_bound(operator, threshold, rules.normalizer.name)}"
            for feature, operator, threshold in clause
        ]
        default = "Otherwise" if sentences else "Always"
        sentences.append(f"If {' and '.join(parts)}: {label}." if parts else f"{default}: {label}.")
    return sentences


def _bound(operator: str, threshold: float, normalization: str) -> str:
    if threshold == 0 and normalization != "none":
        return "absent"
    side = "at least" if operator == ">=" else "at most"
    if normalization == "relative":
        return f"{side} {text.number(100 * threshold)}% of the sample"
    unit = "" if normalization == "none" else f" ({NORMALIZATIONS[normalization].unit})"
    return f"{side} {text.number(threshold)}{unit}"


def _coverage(row: dict) -> str:
    sentence = f"Covers {counted(row['covered'], 'sample')}, {row['wrong']:,} wrongly."
    if "held_out" not in row:
        return sentence
    if row["held_out"] == 0:
        return f"{sentence} Held-out precision unknown: no rule like it took a held-out sample."
    return (
        f"{sentence} Held-out precision {text.percent(row['precision'])} ({row['right']:,} of "
        f"{row['held_out']:,}), from its counterparts in {counted(row['folds'], 'fold')}."
    )


def _figures(
    rules: RuleSet, number: int, clause: Sequence[tuple[str, str, float]], names: pd.Series
) -> list[Figure]:
    features = list(dict.fromkeys(feature for feature, _, _ in clause))
    return [
        Figure(
            name=f"rule-{number}",
            title="Thresholds on the training data",
            caption="The rule holds in the shaded range. Up to 100 values per class are drawn.",
            plot=threshold_plot(rules, clause, names[features[part]]),
            data=rules.spread[rules.spread["feature"].isin(features[part])],
            meanings={"value": "A normalised value; of a large class, evenly spaced ones."},
        )
        for part in blocks(len(features), PANELS)
    ]
