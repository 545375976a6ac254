"""What a conditional inference forest found."""

from dataclasses import replace

import pandas as pd

from q2_patterns.report import Figure, Finding, Row, Section, Text, plots
from q2_patterns.report.blocks import Plot
from q2_patterns.report.naming import gap_note
from q2_patterns.report.validation import scores_finding
from q2_rulemine.analyses.cforest import ForestScores
from q2_rulemine.reports import rankings
from q2_rulemine.reports.preparation import preparation_methods
from q2_rulemine.reports.wording import directions, named

MEANINGS = rankings.MEANINGS | {
    "importance": "The mean rise in a tree's error on the samples that it did not draw, when the "
    "feature is disturbed.",
    "standard_error": "Of that mean over the trees. Another study would differ by more.",
    "trees": "The share of the trees that split on the feature.",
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
    if scores.numeric:
        lead.append(_predictions_figure(scores))
    preparation = preparation_methods(scores.record)
    note = Text(
        f"{scores.record.validation} Importance is neither abundance nor correlation: it is how "
        "much worse the trees predict without the feature. Features that vary together share it. "
        f"{rankings.OTHER_ORDER}"
    )
    return replace(
        finding,
        answer=answer,
        lead=[Row(lead)] if len(lead) > 1 else lead,
        trust=[*finding.trust, note, *gap_note(scores.features.index, taxonomy)],
        details=[_ranking(scores, taxonomy), *finding.details],
        methods=f"{preparation} {forest_methods(scores)} {finding.methods}".strip(),
    )


def leaders(scores: ForestScores, taxonomy: pd.Series | None) -> str:
    """Where the features that the forest relies on most are higher, as a clause."""
    # A group that was found is known only by its features, so each gets one, wherever it ranks.
    relied_on = scores.relied_on.head(None if scores.descriptive else rankings.DRAWN_FEATURES)
    features = _features(scores, taxonomy).loc[relied_on.index]
    return directions(features, len(scores.record.class_sizes))


def _features(scores: ForestScores, taxonomy: pd.Series | None) -> pd.DataFrame:
    features = named(scores.features, taxonomy)
    if scores.numeric:
        ends = dict(
            zip(("low values", "high values"), rankings.ends_of(scores.record), strict=True)
        )
        features["higher_in"] = features["higher_in"].replace(ends)
    return features


def _importance_figure(scores: ForestScores, taxonomy: pd.Series | None) -> Figure:
    top = _features(scores, taxonomy).head(min(rankings.OFFERED_FEATURES, len(scores.relied_on)))
    error = "mean squared error" if scores.numeric else "error rate"
    return Figure(
        name="top-features",
        title="The features that the forest relies on most",
        caption="A bar is how much worse the trees predict when the feature's values are mixed up "
        "among the samples. Lines reach two standard errors over the trees.",
        plot=rankings.importance_bars(
            top,
            f"importance (rise in the {error})",
            scores.record,
            lower=top["importance"] - 2 * top["standard_error"],
            upper=top["importance"] + 2 * top["standard_error"],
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
        "height": 375,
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
    caption = "" if len(scores.relied_on) else "This order is that of noise: do not use it."
    features = _features(scores, taxonomy)
    table = rankings.features_table(
        "importance", "their importance to the forest", features, scores.record, MEANINGS, caption
    )
    return Section("The forest's whole ranking", [table])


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
