"""The nested validation of rule mining, and the page that joins it to the rules."""

import pandas as pd

from q2_patterns.report import Answer, Download, Figure, Row, Section, Text, plots, text
from q2_patterns.report.run import cautions, methods_section, record_section
from q2_patterns.report.validation import (
    confusion_figure,
    headline_scores,
    interval,
    models_figure,
    per_class_table,
)
from q2_patterns.runtime.messages import counted
from q2_patterns.study.normalization import NORMALIZATIONS
from q2_patterns.study.taxonomy import feature_names
from q2_rulemine.analyses.mining import FOREST, RuleScores
from q2_rulemine.analyses.ranking import RankedNetwork
from q2_rulemine.analyses.rule_sets import RuleSet
from q2_rulemine.analyses.selection import SelectionCurve
from q2_rulemine.reports.ifs import curve_section
from q2_rulemine.reports.mcfs import DRAWN_FEATURES, network_section, ranking_section
from q2_rulemine.reports.ripper import rule_count, rules_section

CITATIONS = ["chen2019", "draminski2008", "liu1998", "cohen1995", "breiman2001"]


def mined_rules_page(
    rules: RuleSet,
    scores: RuleScores,
    network: RankedNetwork,
    curve: SelectionCurve,
    taxonomy: pd.Series | None,
) -> list[Section]:
    names = feature_names(rules.feature_ids, taxonomy)
    return [
        _answer(scores, f"{rule_count(rules)} "),
        rules_section(rules, taxonomy, scores.rule_precision),
        _validation_section(scores),
        _recurrence_section(scores, names),
        ranking_section(network, taxonomy),
        curve_section(curve, scores.validation.score("mcc")["value"]),
        network_section(network, taxonomy),
        record_section(scores.record, network.record, curve.record, rules.record),
        methods_section(_methods(rules, scores, network, curve), "q2_rulemine", CITATIONS),
    ]


def scores_page(scores: RuleScores, taxonomy: pd.Series | None) -> list[Section]:
    return [
        _answer(scores, ""),
        _validation_section(scores),
        _recurrence_section(scores, feature_names(scores.recurrence.index, taxonomy)),
        record_section(scores.record),
    ]


def _answer(scores: RuleScores, opening: str) -> Section:
    validation = scores.validation
    mcc = validation.score("mcc")
    units = "samples" if scores.record.n_subjects is None else "subjects"
    verdict = "" if mcc["lower"] > 0 else ", which is not clearly above chance: do not rely on them"
    answer = (
        f"{opening}On held-out {units}, rules learned this way reach an MCC of {interval(mcc)}"
        f"{verdict}. A random forest reaches {interval(validation.score('mcc', FOREST))}."
    )
    headline = headline_scores(validation, ["mcc", "accuracy", "balanced_accuracy"])
    return Section("Answer", [Answer(answer), headline, *cautions(scores.record)])


def _validation_section(scores: RuleScores) -> Section:
    validation = scores.validation
    difference = validation.differences.set_index("metric").loc["mcc"]
    if difference["upper"] < 0:
        cost = "Readability has a cost here"
    elif difference["lower"] > 0:
        cost = "The rules do better than the forest"
    else:
        cost = "These samples show no clear cost of readability"
    note = (
        f"{scores.record.validation} {cost}: the rules' MCC minus that of a random forest with all "
        f"features, on the same folds, is {interval(difference)}."
    )
    return Section(
        "Validation",
        [
            Text(note),
            Row([confusion_figure(validation), models_figure(validation, "mcc")]),
            per_class_table(validation),
            Download("held-out.tsv", "Each sample's held-out prediction (TSV)", scores.predictions),
        ],
    )


def _recurrence_section(scores: RuleScores, names: pd.Series) -> Section:
    folds, table = scores.folds, scores.recurrence.copy()
    note = Text(
        f"The {len(folds)} outer folds chose {_span(folds['n_features'], 'feature')} and learned "
        f"{_span(folds['n_rules'] - 1, 'rule')}. A feature that few folds use may owe its place to "
        "chance, or to a correlated feature that would serve as well."
    )
    if table.empty:
        return Section("Features that recur", [note])
    table.insert(0, "name", names[table.index])
    top = table.head(DRAWN_FEATURES)
    layers = [
        plots.ranked_bars(
            top["name"],
            top[column],
            "share of the outer folds",
            groups=[label] * len(top),
            colors={label: color},
            hover=top.index,
        )
        for column, label, color in (
            ("selected", "among the chosen features", "#C9CDD2"),
            ("in_rules", "used by a rule", plots.INK),
        )
    ]
    plot = plots.Plot([layer.traces[0] for layer in layers], layers[0].layout)
    figure = Figure(
        name="recurrence",
        title=f"{len(top):,} of the {counted(len(table), 'feature')} that any fold chose",
        plot=plots.with_layout(plot, xaxis={"range": [0, 1], "tickformat": ".0%"}),
        data=table,
        meanings={
            "in_rules": "The share of the outer folds whose rules use the feature.",
            "selected": "The share of the outer folds that chose it among their top features.",
        },
    )
    return Section("Features that recur", [note, figure])


def _span(counts: pd.Series, noun: str) -> str:
    low, high = counts.min(), counts.max()
    return counted(high, noun) if low == high else f"{low:,} to {high:,} {noun}s"


def _methods(
    rules: RuleSet, scores: RuleScores, network: RankedNetwork, curve: SelectionCurve
) -> str:
    ranking, selection = network.record.settings, curve.record.settings
    units = "samples" if scores.record.n_subjects is None else "subjects"
    return (
        f"Rules were mined with q2-patterns, after Chen et al. (2019), from "
        f"{NORMALIZATIONS[rules.normalizer.name].description}. Features were ranked by Monte Carlo "
        f"feature selection (trees: {ranking['trees']}), with family-wise p-values from "
        f"{ranking['p-values']}. RIPPER was cross-validated on up to {len(curve.features):,} top "
        f"features. The top {curve.chosen['n_features']:,}, the fewest whose Matthews correlation "
        f"(MCC) was within {selection['tolerance in MCC']} of the highest, gave the final rules on "
        f"all samples. Performance was estimated by nested cross-validation on "
        f"{selection['folds of the curve']}, with all three steps repeated in each. The MCC was "
        f"{text.score(scores.validation.score('mcc')['value'])}; 95% intervals come from "
        f"resampling {units}. A random forest with all features was scored on the same folds. The "
        f"seed was {ranking['seed']}."
    )
