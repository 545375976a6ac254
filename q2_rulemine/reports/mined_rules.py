"""The page that joins mined rules, a scorecard, their scores and the ranking."""

from dataclasses import replace

import pandas as pd

from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import (
    Block,
    Card,
    Download,
    Figure,
    Finding,
    Row,
    Section,
    Table,
    Text,
    plots,
    text,
)
from q2_patterns.report.validation import (
    TIE,
    against_chance,
    models_figure,
    scores_finding,
    scores_table,
)
from q2_patterns.runtime.messages import counted
from q2_rulemine.analyses.mining import Mined, RuleScores
from q2_rulemine.analyses.outer_folds import CARD, FOREST, RULES
from q2_rulemine.analyses.rule_sets import RuleSet
from q2_rulemine.analyses.scorecards import CardScores
from q2_rulemine.reports.ifs import curve_finding, curve_section
from q2_rulemine.reports.mcfs import ranking_finding
from q2_rulemine.reports.rankings import OFFERED_FEATURES, OTHER_ORDER, with_first_rows
from q2_rulemine.reports.ripper import (
    HEADERS,
    MEANINGS,
    OPEN_FIGURES,
    judged,
    rule_blocks,
    rule_summary,
    rules_without_confounders,
)
from q2_rulemine.reports.scorecard import card_scores_finding
from q2_rulemine.reports.wording import OTHER_TAXA, of_model

METHODS = (
    "The final rules were learned with RIPPER [@cohen1995] from all samples, as in an earlier "
    "study of gut bacteria [@chen2019]."
)


def mined_findings(mined: Mined, taxonomy: pd.Series | None) -> list[Finding]:
    rules, scores, network, curve = mined
    names = feature_names(rules.feature_ids, taxonomy)
    ranking = ranking_finding(network, taxonomy)
    selection = curve_finding(curve, taxonomy)
    by_rules = _with_rules(_rules_finding(scores, names), rules, scores, names)
    by_rules = replace(
        by_rules,
        details=[*by_rules.details, curve_section(curve, scores.validation.score("mcc")["value"])],
        methods={
            "The ranking": str(ranking.methods),
            "The rules": f"{selection.methods} {METHODS}",
            "The rules' scores": str(by_rules.methods),
        },
    )
    # The ranking's answer stands above its figure, to keep the page's opening short.
    answer = ranking.answer
    if scores.recommended is not None and network.standing_out.empty:
        answer += " Several together can still predict, as they do here."
    ranking = replace(
        ranking,
        answer="",
        stats=(),
        lead=[Text(answer), *ranking.lead],
        trust=[block for block in ranking.trust if block != Text(OTHER_ORDER)],
        methods="",
    )
    facts = [Finding(answer="", record=record) for record in (curve.record, rules.record)]
    return [*_best_first(by_rules, scores, taxonomy), ranking, *facts]


def rule_scores_findings(scores: RuleScores, taxonomy: pd.Series | None) -> list[Finding]:
    if scores.rules is not None:
        names = feature_names(scores.rules.feature_ids, taxonomy)
        by_rules = _with_rules(_rules_finding(scores, names), scores.rules, scores, names)
        return _best_first(by_rules, scores, taxonomy)
    by_rules = _rules_finding(scores, feature_names(scores.recurrence.index, taxonomy))
    listing = Table(
        name="rules",
        title="The rules, with feature ids",
        caption="`qiime rulemine plot-ripper` gives them in words, with their classes.",
        data=judged(scores.rule_precision),
        headers=HEADERS | {"rule": "if"},
        formats={"precision": text.score},
        meanings=MEANINGS,
    )
    return _best_first(replace(by_rules, lead=[listing]), scores, taxonomy)


def _with_rules(scored: Finding, rules: RuleSet, scores: RuleScores, names: pd.Series) -> Finding:
    open_figures = OPEN_FIGURES if scores.recommended == RULES else 0
    return replace(
        scored,
        answer=f"{scored.answer} {rule_summary(rules, names)}",
        lead=rule_blocks(rules, names, scores.rule_precision, open_figures),
        trust=[*scored.trust, *rules_without_confounders(rules, names)],
    )


def _best_first(by_rules: Finding, scores: RuleScores, taxonomy: pd.Series | None) -> list[Finding]:
    """The model to use leads, and says so."""
    if scores.scorecard is None:
        return [replace(by_rules, trust=[_comparison(scores, RULES), *by_rules.trust])]
    by_card = card_scores_finding(scores.scorecard, taxonomy)
    saving = Text("To apply this card to new samples, make it with `qiime rulemine scorecard`.")
    # What holds for both models is said once, and one figure compares them.
    own = [
        block for block in by_card.trust if isinstance(block, Text) and block != Text(OTHER_TAXA)
    ]
    *_, calls = by_card.details
    if scores.scorecard.validation.class_curves.empty:  # The rules' figures then draw the card too.
        calls = replace(calls, blocks=calls.blocks[1:])
    title = "The scorecard and any baselines"
    table = replace(scores_table(scores.scorecard.validation), title=title)
    details = [Section(title, [table]), calls]
    by_card = replace(by_card, lead=[*by_card.lead, saving], trust=own, details=details)
    first, second = (by_card, by_rules) if scores.recommended == CARD else (by_rules, by_card)
    confounding = [Card(model.title, model.trust) for model in (first, second) if model.trust]
    trust: list[Block] = [_comparison(scores, scores.recommended or RULES), Text(OTHER_TAXA)]
    return [
        replace(
            first,
            answer=f"{first.answer} {_advice(scores, scores.scorecard)}",
            trust=[*trust, Row(confounding)] if confounding else trust,
            # The steps are told in their order, whichever model leads.
            methods=dict(by_rules.method_paragraphs + by_card.method_paragraphs),
        ),
        replace(second, stats=(), trust=(), methods=""),
    ]


def _comparison(scores: RuleScores, leading: str) -> Figure:
    rows = scores.validation.scores
    rows = rows.sort_values("model", key=lambda models: models != leading, kind="stable")
    return models_figure(replace(scores.validation, scores=rows), "mcc")


def _advice(scores: RuleScores, card: CardScores) -> str:
    if scores.recommended is None:
        return "Neither the rules nor the scorecard can be relied on." if scores.can_tell else ""
    best, other = (RULES, CARD) if scores.recommended == RULES else (CARD, RULES)
    mcc = {
        model: text.score(scores.validation.score("mcc", model)["value"])
        for model in (RULES, CARD, FOREST)
    }
    figures = (
        f"the held-out MCC is {mcc[best]} for the {best}, {mcc[other]} for the {other} and "
        f"{mcc[FOREST]} for a random forest"
    )
    lead = scores.validation.score("mcc", best)["value"]
    lead -= scores.validation.score("mcc", other)["value"]
    if not (scores.beats_chance and card.beats_chance):
        return f"Use the {best}, since only that model is shown to beat chance: {figures}."
    if CARD in (*scores.verdict.better_than, *scores.verdict.worse_than):
        return f"Use the {best} rather than the {other}: {figures}."
    if lead < TIE:
        return f"The {best} and the {other} tie, so either will do: {figures}."
    return f"The lead of the {best} over the {other} could be chance: {figures}."


def _rules_finding(scores: RuleScores, names: pd.Series) -> Finding:
    scored = scores_finding(scores.validation, scores.record, "The rule list")
    calls = Download("held-out.tsv", "Each sample's held-out call (TSV)", scores.predictions)
    *comparisons, own_calls = scored.details
    answer = scored.answer
    if scores.scorecard is not None:  # The advice on which to use compares all three models.
        answer = against_chance(scores.validation, scores.record, "The rule list")
        if FOREST in scores.verdict.worse_than:
            answer += " A random forest does clearly better."
    return replace(
        scored,
        title="The rules",
        answer=answer,
        stats=of_model(scored.stats, "Rules"),
        lead=(),
        details=[
            *comparisons,
            Section("The rules' held-out calls", [*own_calls.blocks, calls]),
            Section("Features that the rules keep using", _recurrence_blocks(scores, names)),
        ],
        methods=f"{scores.record.validation} {scored.methods}",
    )


def _recurrence_blocks(scores: RuleScores, names: pd.Series) -> list[Block]:
    folds, table = scores.folds, scores.recurrence.copy()
    note = Text(
        f"The rules were learned again in {len(folds)} folds, each without some of the samples. "
        f"These chose {_span(folds['n_features'], 'feature')} and learned "
        f"{_span(folds['n_rules'] - 1, 'rule')}. A feature that few folds use may owe its place to "
        "chance, or to a correlated feature that would serve as well."
    )
    if table.empty:
        return [note]
    table.insert(0, "name", names[table.index])
    top = table.head(OFFERED_FEATURES)
    layers = [
        plots.ranked_bars(
            top["name"],
            top[column],
            "share of the folds",
            groups=[label] * len(top),
            colors={label: color},
            hover=top.index,
            legend="the feature was",
        )
        for column, label, color in (
            ("selected", "among the chosen features", "#C9CDD2"),
            ("in_rules", "used by a rule", plots.INK),
        )
    ]
    plot = plots.Plot([layer.traces[0] for layer in layers], layers[0].layout)
    plot = with_first_rows(plot, len(top))
    figure = Figure(
        name="recurrence",
        title="The features that the folds' rules used most often",
        caption=f"The folds chose {counted(len(table), 'feature')} in all.",
        plot=plots.with_layout(plot, xaxis={"range": [0, 1], "tickformat": ".0%"}),
        data=table,
        meanings={
            "in_rules": "The share of the outer folds whose rules use the feature.",
            "selected": "The share of the outer folds that chose it among their top features.",
        },
    )
    return [note, figure]


def _span(counts: pd.Series, noun: str) -> str:
    low, high = counts.min(), counts.max()
    return counted(high, noun) if low == high else f"{low:,} to {high:,} {noun}s"
