"""What a conditional inference forest found."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from q2_patterns.report import Block, Figure, Finding, Section, Table, Text, plots, text
from q2_patterns.report.blocks import Plot
from q2_patterns.report.naming import gap_note
from q2_patterns.report.validation import scores_finding
from q2_patterns.runtime.messages import counted
from q2_rulemine.analyses.cforest import ForestScores
from q2_rulemine.reports.preparation import preparation_methods
from q2_rulemine.reports.wording import ABUNDANCE, directions, named

DRAWN_FEATURES = 15
MEANINGS = {
    "importance": "The mean rise in a tree's error on the samples that it did not draw, when the "
    "feature is disturbed.",
    "standard_error": "Of that mean over the trees. Another study would differ by more.",
    "trees": "The share of the trees that split on the feature.",
    "mean_abundance": ABUNDANCE,
    "prevalence": "The share of the samples in which the feature is not zero.",
    "higher_in": "The class, or the end of the number, where it is highest.",
}
IMPORTANCE_METHODS = {
    "marginal": "permutation importance",
    "conditional": "conditional permutation importance [@strobl2008]",
    "permimp": "conditional permutation importance [@debeer2020]",
}


def forest_finding(scores: ForestScores, taxonomy: pd.Series | None) -> Finding:
    finding = scores_finding(scores.validation, scores.record, "The forest")
    answer, lead = f"{finding.answer} No feature can be said to matter.", []
    if len(scores.relied_on):
        answer = (
            f"{finding.answer} Of the features that it relies on most, {leaders(scores, taxonomy)}."
        )
        lead = [_importance_figure(scores, taxonomy)]
    sections = [Section("Predictions", [_predictions_figure(scores)])] if scores.numeric else []
    preparation = preparation_methods(scores.record)
    note = Text(
        f"{scores.record.validation} Importance is neither abundance nor correlation: it is how "
        "much worse the trees predict without the feature. Features that vary together share it."
    )
    return replace(
        finding,
        answer=answer,
        lead=lead,
        sections=sections,
        trust=[*finding.trust, note, *gap_note(scores.features.index, taxonomy)],
        details=[_ranking(scores, taxonomy), *finding.details],
        methods=f"{preparation} {forest_methods(scores)} {finding.methods}".strip(),
    )


def leaders(scores: ForestScores, taxonomy: pd.Series | None) -> str:
    """Where the features that the forest relies on most are higher, as a clause."""
    # A group that was found is known only by its features, so each gets one, wherever it ranks.
    relied_on = scores.relied_on if scores.descriptive else scores.relied_on.head(DRAWN_FEATURES)
    features = named(scores.features, taxonomy).loc[relied_on.index]
    return directions(features, len(scores.record.class_sizes))


def _importance_figure(scores: ForestScores, taxonomy: pd.Series | None) -> Figure:
    top = named(scores.features, taxonomy).head(min(DRAWN_FEATURES, len(scores.relied_on)))
    error = "mean squared error" if scores.numeric else "error rate"
    colors: Mapping[str, str] = plots.class_colors(
        list(scores.record.class_sizes or ["high values", "low values"])
    )
    return Figure(
        name="top-features",
        title=f"The forest's top {len(top):,} of {counted(len(scores.features), 'feature')}",
        caption="A bar is how much worse the trees predict when the feature is disturbed. Lines "
        "reach two standard errors over the trees.",
        plot=plots.ranked_bars(
            top["name"],
            top["importance"],
            f"importance (rise in the {error})",
            groups=top["higher_in"],
            colors=colors,
            lower=top["importance"] - 2 * top["standard_error"],
            upper=top["importance"] + 2 * top["standard_error"],
            hover=top.index,
            legend=f"highest, by {scores.record.column}, at" if scores.numeric else "highest in",
        ),
        data=top,
        meanings=MEANINGS,
    )


def _predictions_figure(scores: ForestScores) -> Figure:
    data, column = scores.predictions, scores.record.column
    name = f"{column}, less the confounders' part" if scores.record.confounders else column
    points = {"x": data["observed"], "y": data["predicted"], "text": data.index, "mode": "markers"}
    low, high = data["observed"].min(), data["observed"].max()
    diagonal = {"type": "line", "x0": low, "y0": low, "x1": high, "y1": high}
    layout = {
        "xaxis": plots.axis(f"observed {name}"),
        "yaxis": plots.axis(f"predicted {column}"),
        "shapes": [diagonal | {"line": {"color": plots.GREY, "width": 1, "dash": "dash"}}],
    }
    return Figure(
        name="predictions",
        title="Predicted against observed",
        caption="Each point is a held-out sample, and the dashed line is a perfect prediction. A "
        "forest averages, so its predictions lean towards the middle.",
        plot=Plot([points | {"marker": {"color": plots.BLUE, "opacity": 0.7}}], layout),
        data=data,
        meanings={"observed": "The sample's number.", "predicted": "Its held-out prediction."},
    )


def _ranking(scores: ForestScores, taxonomy: pd.Series | None) -> Section:
    blocks: list[Block] = [
        Table(
            name="importance",
            title="All features",
            caption="" if len(scores.relied_on) else "This order is that of noise: do not use it.",
            data=named(scores.features, taxonomy),
            headers={"higher_in": "highest in"},
            hover={"name": "id"},
            formats={"trees": text.percent, "prevalence": text.percent},
            meanings=MEANINGS,
        )
    ]
    return Section("The forest's whole ranking", blocks)


def forest_methods(scores: ForestScores) -> str:
    given = scores.settings
    size = f" of {given.n_trees} trees, trying {given.mtry} features at each split,"
    drawn = "samples" if scores.record.n_subjects is None else "subjects"
    balanced = given.balanced and not scores.numeric
    outcome = "the groups" if scores.descriptive else scores.record.column
    return (
        f"A conditional inference forest [@hothorn2006]{size} was grown to predict "
        f"{outcome}. Each tree drew 63.2% of the {drawn}"
        f"{' of each class, and weighed the classes equally' if balanced else ''}. Scores are "
        f"those of {scores.validation.scores['model'].iloc[0]} predictions. Features "
        f"were ranked by {IMPORTANCE_METHODS[scores.importance_method]}."
    )
