"""The page of a rule set."""

from collections.abc import Sequence

import pandas as pd

from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import (
    Block,
    Card,
    Details,
    Download,
    Figure,
    Finding,
    Row,
    Stat,
    Table,
    Text,
    text,
)
from q2_patterns.runtime.messages import counted
from q2_patterns.runtime.work import blocks
from q2_rulemine.analyses.rule_sets import DRAWN_RULES, RuleSet
from q2_rulemine.reports.thresholds import PANELS, threshold_plot
from q2_rulemine.reports.wording import OTHER_TAXA, clause_text, first_few, unadjusted_blocks

# So many rules are in view, and so many of those with their figures.
OPEN_RULES, OPEN_FIGURES = 6, 2
FEWEST_HELD_OUT = 5
MEANINGS = {
    "number": "The rule's place. The first rule that a sample meets decides.",
    "sentence": "The rule in words.",
    "rule": "The rule with feature ids.",
    "label": "The class that the rule predicts.",
    "covered": "The training samples that meet this rule and no earlier one.",
    "wrong": "Those of them that are of another class.",
    "folds": "The outer folds that learned a rule like this one.",
    "held_out": "The held-out samples that those rules took.",
    "right": "Those of them that are of the rule's class.",
    "precision": "The share of the held-out samples that were right.",
}
HEADERS = {
    "sentence": "rule",
    "rule": "ids",
    "covered": "training samples",
    "wrong": "of them wrong",
    "folds": "folds with such a rule",
    "held_out": "held-out samples",
    "right": "of them right",
}


def ripper_finding(rules: RuleSet, taxonomy: pd.Series | None) -> Finding:
    table, names = rules.table(), feature_names(rules.feature_ids, taxonomy)
    right = 1 - table["wrong"].sum() / table["covered"].sum()
    caution = (
        "Rules can be found for any labels, and these are untested: `qiime rulemine mine-rules` "
        "says whether they beat chance on new samples."
    )
    return Finding(
        answer=f"{rule_summary(rules, names)} {caution}",
        record=rules.record,
        stats=[
            Stat("Rules", f"{len(table) - 1:,}", "and a default"),
            Stat("Features", f"{len(rules.used_features):,}", f"of {rules.feature_ids.size:,}"),
            Stat("Right in training", text.percent(right), "optimistic"),
        ],
        numbers={"Share of the training samples that the rules get right": right},
        lead=rule_blocks(rules, names),
        trust=[*rules_without_confounders(rules, names), Text(OTHER_TAXA)],
        methods=(
            f"Classification rules for {rules.record.column} were learned with RIPPER [@cohen1995] "
            f"from {NORMALIZATIONS[rules.normalizer.name].description}."
        ),
    )


def rule_summary(rules: RuleSet, names: pd.Series) -> str:
    about = rules.record.column
    if len(rules.labels) == 1:
        return (
            f"No rule for {about} was worth its length: every sample is called {rules.labels[0]}."
        )
    return (
        f"RIPPER found {counted(len(rules.labels) - 1, 'rule')} for {about}, on "
        f"{first_few(names[rules.used_features])}."
    )


def rules_without_confounders(rules: RuleSet, names: pd.Series) -> list[Block]:
    return unadjusted_blocks("the rule list", rules.used_features, rules.unadjusted_features, names)


def rule_blocks(
    rules: RuleSet,
    names: pd.Series,
    held_out: pd.DataFrame | None = None,
    open_figures: int = OPEN_FIGURES,
) -> list[Block]:
    table, clauses = rules.table(), rules.clauses()
    table.insert(0, "sentence", _sentences(rules, names))
    table.insert(0, "number", table.index + 1)
    introduction = "Read the rules in order: the first that a sample meets decides."
    if rules.normalizer.name == "none":
        introduction += " Thresholds are in the table's own units."
    if rules.record.depth and rules.record.depth.kept is not None:
        introduction += " Their counts are of the samples as thinned to matched depths."
    if held_out is not None:
        table = table.join(judged(held_out).drop(columns="rule"))
    cards = []
    for row, clause in zip(table.to_dict("records")[:DRAWN_RULES], clauses, strict=False):
        figures: Sequence[Block] = _figures(rules, row["number"], clause, names)
        if figures and row["number"] > open_figures:
            figures = [Details("Its thresholds on the data", figures)]
        cards.append(Card(f"{row['number']}. {row['sentence']}", [Text(_coverage(row)), *figures]))
    listing = Table(
        name="rules",
        title="All rules",
        data=table,
        shown=[column for column in table if column not in ("rule", "label")],
        hover={"sentence": "rule"},
        headers=HEADERS,
        formats={"precision": text.score} if held_out is not None else {},
        meanings=MEANINGS,
    )
    # The last rule says what becomes of all other samples, and is never folded away alone.
    more = len(table) - 1 - OPEN_RULES
    n_open = OPEN_RULES if more > 0 else len(table)
    folded = [
        *cards[n_open:],
        listing,
        Download("rules.txt", "The rules with feature ids (text)", rules.as_text()),
        Download("rules.json", "The rules with feature ids (JSON)", rules.as_json()),
    ]
    title = f"{counted(more, 'more rule')}, and downloads" if more > 0 else "A table, and downloads"
    return [Text(introduction), Row(cards[:n_open]), Details(title, folded)]


def judged(held_out: pd.DataFrame) -> pd.DataFrame:
    """Without the precision of rules that took too few samples to have one."""
    is_enough = held_out["held_out"] >= FEWEST_HELD_OUT
    return held_out.assign(precision=held_out["precision"].where(is_enough))


def _sentences(rules: RuleSet, names: pd.Series) -> list[str]:
    sentences: list[str] = []
    for clause, label in zip(rules.clauses(), rules.labels, strict=True):
        parts = clause_text(clause, names, rules.normalizer.name)
        default = "Otherwise" if sentences else "Always"
        sentences.append(f"If {parts}: {label}." if parts else f"{default}: {label}.")
    return sentences


def _coverage(row: dict) -> str:
    covered = counted(row["covered"], "training sample")
    sentence = f"Right for {row['covered'] - row['wrong']:,} of its {covered}."
    if "held_out" not in row:
        return sentence
    if pd.isna(row["precision"]):
        return f"{sentence} Rules like it took too few held-out samples to judge it by."
    return (
        f"{sentence} Held-out precision {text.score(row['precision'])}: rules like it, learned "
        f"without the sample, were right for {row['right']:,} of {row['held_out']:,}."
    )


def _figures(
    rules: RuleSet, number: int, clause: Sequence[tuple[str, str, float]], names: pd.Series
) -> list[Figure]:
    features = list(dict.fromkeys(feature for feature, _, _ in clause))
    parts = list(blocks(len(features), PANELS))
    return [
        Figure(
            name=f"rule-{number}",
            title=f"Thresholds of rule {number} on the training data"
            + (f" ({place} of {len(parts)})" if len(parts) > 1 else ""),
            caption="The rule holds in the shaded range. A dot's area is its share of the class. "
            "Groups of under five subjects are not drawn.",
            plot=threshold_plot(rules, clause, names[features[part]]),
            data=rules.spread[rules.spread["feature"].isin(features[part])],
            meanings={
                "value": "A typical normalised value of a group of neighbouring samples.",
                "samples": "The class's training samples in that group.",
            },
        )
        for place, part in enumerate(parts, start=1)
    ]
