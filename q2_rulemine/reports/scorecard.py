"""The pages of a scorecard and of its held-out scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from q2_patterns.data.normalization import NORMALIZATIONS
from q2_patterns.data.taxonomy import feature_names
from q2_patterns.report import (
    Block,
    Details,
    Download,
    Figure,
    Finding,
    Row,
    Section,
    Stat,
    Table,
    Text,
    plots,
    text,
)
from q2_patterns.report.colors import class_order
from q2_patterns.report.validation import (
    against_chance,
    headline_scores,
    scores_finding,
    scores_table,
)
from q2_patterns.runtime.messages import counted, listed
from q2_rulemine.analyses.scorecards import CardParameters, CardScores, Scorecard, passing_total
from q2_rulemine.reports.wording import (
    NAMED_FEATURES,
    OTHER_TAXA,
    condition_text,
    directions,
    of_model,
    unadjusted_blocks,
)

# Of more classes than this, the others' lines are folded away.
OPEN_CLASSES = 4
CHOSEN_AGAIN = (
    "The card was learned again on parts of the samples. A line that was seldom chosen again may "
    "be chance, or stand in for a similar one."
)
MEANINGS = {
    "line": "The condition in words.",
    "class": "The class whose total the points count towards.",
    "feature": "The id of a feature, or the name of a taxon whose features are summed.",
    "operator": "How the feature's value is compared with the threshold.",
    "threshold": "As a proportion, or in the table's own units.",
    "points": "What a sample earns by meeting the condition.",
    "recurrence": "The share of the folds whose card has this feature, in this direction.",
    "total": "The lowest total of a range.",
    "up_to": "The highest total of that range.",
    "samples": "The held-out samples with a total in the range.",
    "of_class": "Those of them that are of the class.",
    "middle": "The middle of the range, where its bar stands.",
    "share": "The share of its samples that are of the class.",
}


def card_finding(card: Scorecard, taxonomy: pd.Series | None) -> Finding:
    names, seed = card_names(card, taxonomy), card.record.typed(CardParameters).random_state
    answer = f"No feature varies enough to make a scorecard for {card.record.column}."
    if len(card.lines):
        answer = (
            f"It has {counted(len(card.lines), 'line')}. In the training samples, "
            f"{card_features(card, names)}"
        )
    scored = "`qiime rulemine plot-ripper-scores` says whether this scorecard beats chance."
    stats: Sequence[Stat] = ()
    details = []
    if card.validation is not None:
        scored = against_chance(card.validation, card.record, "The scorecard")
        stats = headline_scores(card.validation, ["auroc", "balanced_accuracy"]).stats
        details = [Section("Every model's scores", [scores_table(card.validation)])]
    trust = unadjusted_blocks("the card", card.used_features, card.unadjusted_features, names)
    return Finding(
        title="The scorecard",
        answer=f"{scored} {answer}",
        record=card.record,
        stats=of_model(stats, "Scorecard"),
        lead=card_blocks(card, names),
        trust=[*trust, Text(OTHER_TAXA)],
        details=details,
        methods=f"{card_methods(card)} The random seed was {seed}.",
    )


def card_scores_finding(scores: CardScores, taxonomy: pd.Series | None) -> Finding:
    card, shown = scores.card, card_finding(scores.card, taxonomy)
    scored = scores_finding(scores.validation, scores.record, "The scorecard")
    advice = ""
    if scores.beats_chance:
        advice = f" On the card's lines, {card_features(card, card_names(card, taxonomy))}"
    elif scores.can_tell:
        advice = " Do not rely on its lines."
    calls = Download("held-out.tsv", "Each sample's held-out call (TSV)", scores.predictions)
    *comparisons, own_calls = scored.details
    return replace(
        scored,
        title=shown.title,
        answer=scored.answer + advice,
        stats=of_model(scored.stats, "Scorecard"),
        lead=shown.lead,
        trust=[*scored.trust, *shown.trust, *scored.lead],
        details=[
            *comparisons,
            Section("The scorecard's held-out calls", [*own_calls.blocks, calls]),
        ],
        methods=f"{shown.methods} {scored.methods}",
    )


def card_names(card: Scorecard, taxonomy: pd.Series | None) -> pd.Series:
    """A taxon is named by its id, which says that it is the whole genus or family."""
    names = feature_names(card.training_table.feature_ids, taxonomy)
    taxa = pd.Index([*card.taxa, *(card.unadjusted_features or ())]).difference(names.index)
    return pd.concat([names, taxa.to_series()]) if len(taxa) else names


def card_features(card: Scorecard, names: pd.Series) -> str:
    """A sentence on the features whose lines recur most."""
    lines = card.lines.sort_values("recurrence", ascending=False, kind="stable")
    is_higher = lines["operator"] == ">"
    if len(card.cuts) > 1:
        # A line sets one class against the rest, and does not say where its feature is highest.
        first = lines.assign(way=is_higher.map({True: "high", False: "low"}))
        first = first.drop_duplicates("class").head(NAMED_FEATURES)
        clauses = (
            f"{way} {names[feature]} {'' if place else 'counts '}for {name}"
            for place, (feature, name, way) in enumerate(first[["feature", "class", "way"]].values)
        )
        return f"{listed(clauses)}."
    higher_in = lines["class"].where(is_higher, card.other_class).set_axis(lines["feature"])
    features = pd.DataFrame({"name": names[higher_in.index].to_numpy(), "higher_in": higher_in})
    return f"{directions(features[~features.index.duplicated()], n_classes=2)}."


def card_blocks(card: Scorecard, names: pd.Series) -> list[Block]:
    if card.lines.empty:
        return []
    labels = [label for label in class_order(card.record) if label in card.cuts]
    tables = [_lines_table(card, label, names) for label in labels]
    tables[0] = replace(tables[0], caption=CHOSEN_AGAIN)
    figures = [_totals_figure(card, label) for label in labels]
    download = Download("card.txt", "The card with feature ids (text)", card.as_text())
    units = " Thresholds are in the table's own units." if card.normalization == "none" else ""
    how = Text(card.how_to_call() + units)
    if len(card.cuts) == 1:
        return [how, Row([*tables, *figures]), download]
    blocks = [how, Row(tables[:OPEN_CLASSES])]
    if more := tables[OPEN_CLASSES:]:
        blocks.append(Details(counted(len(more), "more class", "more classes"), [Row(more)]))
    return [*blocks, Details("The share of each class at each total", [Row(figures)]), download]


def _lines_table(card: Scorecard, label: str, names: pd.Series) -> Table:
    lines = card.lines_of(label).reset_index(drop=True)
    sentences = [
        condition_text(names[line.feature], line.operator, line.threshold, card.normalization)
        for line in lines.itertuples()
    ]
    lines.insert(0, "line", sentences)
    cut = f" (cut: {card.cuts[label]:g})" if len(card.cuts) > 1 else ""
    return Table(
        name="scorecard",
        title=f"Points towards {label}{cut}",
        data=lines,
        shown=["line", "points", "recurrence"],
        hover={"line": "feature"},
        headers={"line": "if", "feature": "id", "recurrence": "chosen again"},
        formats={"recurrence": text.percent},
        meanings=MEANINGS,
    )


def _totals_figure(card: Scorecard, label: str) -> Figure:
    totals, lines = card.totals[card.totals["class"] == label], card.lines_of(label)
    step = max(lines["points"], default=1)
    totals.insert(2, "up_to", [*(totals["total"].iloc[1:] - step), step * len(lines)])
    totals = totals.assign(
        middle=(totals["total"] + totals["up_to"]) / 2, share=totals["of_class"] / totals["samples"]
    )
    seen = totals[totals["samples"] > 0]
    bars = {
        "type": "bar",
        "x": seen["middle"],
        "width": seen["up_to"] - seen["total"] + 0.8 * step,
        "y": seen["share"],
        "text": [f"{row.of_class:,}/{row.samples:,}" for row in seen.itertuples()],
        # On two lines, the counts stay legible in a journal's column.
        "customdata": seen[["of_class", "samples"]].to_numpy(),
        "texttemplate": "%{customdata[0]:,}<br>of %{customdata[1]:,}",
        "textposition": "outside",
        "constraintext": "none",
        "textfont": {"size": 11},
        "cliponaxis": False,
        "marker": {"color": plots.class_colors(card.class_names)[label]},
        "hovertemplate": "%{y:.0%}<extra></extra>",
    }
    # Of two classes the page gives no cut, but the lowest total that passes it.
    cut = card.cuts[label]
    if len(card.cuts) == 1:
        cut = passing_total(cut, step) - step / 2
    possible = [step * met for met in range(len(lines) + 1)]
    layout = {
        "xaxis": plots.axis(
            "points", tickvals=possible, range=step * np.r_[-0.6, len(lines) + 0.6]
        ),
        "yaxis": plots.axis(f"share that is {label}", range=[0, 1.15], tickformat=".0%"),
        "showlegend": False,
        "height": 280,
    }
    return Figure(
        name="totals",
        title=f"The share of {label} at each total",
        caption="Of held-out samples, each scored on a card that was learned without it. The "
        "shares depend on how common each class is in this study. A wide bar joins totals that "
        "fewer than five subjects have.",
        plot=plots.with_line(plots.Plot([bars], layout), "x", cut, "cut"),
        data=totals,
        meanings=MEANINGS,
    )


def card_methods(card: Scorecard) -> str:
    parameters = card.record.typed(CardParameters)
    sums = " and their sums by genus, family, order and phylum" if parameters.n_taxa else ""
    each = " for each class" if len(card.cuts) > 1 else ""
    return (
        f"A scorecard of at most {parameters.n_rules} threshold rules{each} was learned by "
        "least-squares boosting [@friedman2001], with classes weighing equally, from "
        f"{NORMALIZATIONS[card.normalization].description}{sums}. It was scored by "
        f"{parameters.folds}, beside a random forest of 100 trees [@breiman2001]."
    )
